package dashboard

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/edgehop/edgehop/control/internal/links/readable"
)

// ByteOrderMark tells Excel that a CSV file is in UTF-8.
const ByteOrderMark = "\ufeff"

// CountryName is in English. A code that names no country stands for itself.
func CountryName(code string) string {
	region, err := language.ParseRegion(code)
	if err != nil {
		return code
	}
	return cmp.Or(display.English.Regions().Name(region), code)
}

// Glimpse is the start of some destinations, to be taken in at a glance.
func Glimpse(destinations ...string) string {
	var short []string
	for _, destination := range destinations {
		short = append(short, strings.TrimPrefix(strings.TrimPrefix(destination, "https://"), "www."))
	}
	return readable.Address(fmt.Sprintf("%.300s", strings.Join(short, " or ")))
}
