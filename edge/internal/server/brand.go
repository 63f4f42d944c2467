package server

import (
	"html/template"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/edgehop/edgehop/edge/internal/domains"
)

// maxBrands is more than there can be domains. Past it the pages of all brands are rendered anew.
const maxBrands = 1024

// brandedPages keeps the pages of each brand, so that a flood of refusals renders nothing.
type brandedPages struct {
	templates *template.Template
	plain     *pages

	mu      sync.Mutex
	byBrand map[domains.Brand]*pages
}

func newBrandedPages() *brandedPages {
	templates := template.Must(template.New("").Funcs(template.FuncMap{"inkOn": inkOn}).Parse(pageTemplates))
	return &brandedPages{templates: templates, plain: newPages(templates, domains.Brand{}), byBrand: map[domains.Brand]*pages{}}
}

func (b *brandedPages) of(brand domains.Brand) *pages {
	if brand == (domains.Brand{}) {
		return b.plain
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byBrand[brand] == nil {
		if len(b.byBrand) >= maxBrands {
			clear(b.byBrand)
		}
		b.byBrand[brand] = newPages(b.templates, brand)
	}
	return b.byBrand[brand]
}

// pagesOf returns the pages of a Host header's domain.
func (h *Handler) pagesOf(host []byte) *pages { return h.pages.of(h.config.Domains.Brand(host)) }

// inkOn returns black or white, whichever has more contrast with a "#rrggbb", as WCAG measures it.
func inkOn(color string) string {
	const equalContrast = 0.179
	rgb, _ := strconv.ParseUint(strings.TrimPrefix(color, "#"), 16, 24) // 0, and so white, for what is no colour
	linear := func(shift int) float64 {
		channel := float64(rgb>>shift&0xff) / 0xff
		if channel <= 0.04045 {
			return channel / 12.92
		}
		return math.Pow((channel+0.055)/1.055, 2.4)
	}
	if 0.2126*linear(16)+0.7152*linear(8)+0.0722*linear(0) > equalContrast {
		return "#000"
	}
	return "#fff"
}
