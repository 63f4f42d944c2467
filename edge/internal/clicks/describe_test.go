package clicks

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
)

const instagram = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Instagram 390.0.0.28.85"

func tagged(link uint64, query, location string) *Visit {
	v := visit(link)
	v.Time = time.Now()
	v.Query = []byte(query)
	v.Location = []byte(location)
	return v
}

func TestEachUTMValueIsTheVisitsOrElseTheDestinations(t *testing.T) {
	const destination = "https://e.example/?utm_source=own&utm_medium=e%2Dmail#&utm_campaign=no"
	for _, row := range [][3]string{
		{"", destination, "own|e-mail|"},
		{"utm_source=x&utm_campaign=Spring+%E2%82%AC&utm_source=y", destination, "x|e-mail|Spring €"},
		{"utm_source=&xutm_medium=no&a=utm_campaign=no", destination, "own|e-mail|"},
		{"utm_source=50%+off%21&utm_medium=a%FF%00%0Ab%E2%80%AE&utm_campaign=" + strings.Repeat("x", 1<<17), "", "50% off!|a b|" + strings.Repeat("x", 100)},
		{"", "https://e.example/#/page?utm_source=no", "||"},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := newPoP(t, t.TempDir(), 1<<20)
			p.during(t, func() { p.Record(tagged(1, row[0], row[1])) })
			c := p.clicks[0]
			testkit.Alike(t, c.UTMSource+"|"+c.UTMMedium+"|"+c.UTMCampaign, row[2])
		})
	}
}

func TestMadeUpUTMValuesAreBoundedForOneLinkAndOneHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPoP(t, t.TempDir(), 1<<20)
		p.during(t, func() {
			for i := range 600 {
				p.Record(tagged(1, fmt.Sprint("utm_source=", i), ""))
			}
			p.Record(tagged(1, "utm_source=7", ""))
			p.Record(tagged(1, "", "https://e.example/?utm_source=own"))
			p.Record(tagged(2, "utm_source=beside", ""))
			p.Record(tagged(1, "utm_source=real", ""))
			p.Record(tagged(1, "utm_source=real", ""))
			time.Sleep(time.Hour)
			p.Record(tagged(1, "utm_source=later", ""))
		})
		for at, want := range map[int]string{499: "499", 500: visitor.Other, 600: "7", 601: "own", 602: "beside", 603: visitor.Other, 604: "real", 605: "later"} {
			testkit.Alike(t, p.clicks[at].UTMSource, want)
		}
	})
}

func TestAClickHasItsPlaceAppMarkAndVisitorAndAllocatesNothing(t *testing.T) {
	p := newPoP(t, t.TempDir(), 1<<20)
	testkit.OK(t, p.config.Places.Use(geoiptest.File(t, geoiptest.Database(geoiptest.City("PT", "Norte", "Porto")))))
	v := tagged(1, "utm_source=poster", "https://e.example/?utm_medium=print")
	v.Address = netip.MustParseAddr("10.0.0.1")
	v.UserAgent = []byte(instagram)
	v.QR = true
	p.Record(visit(2))
	allocations := testing.AllocsPerRun(1000, func() {
		p.Record(v)
		p.drain()
	})
	testkit.Alike(t, allocations, 0)
	p.during(t, func() {})
	c := p.clicks[1]
	testkit.Alike(t, fmt.Sprint(c.Country, c.Region, c.City, c.App, c.QR), "PTNortePortoInstagramtrue")
	testkit.Alike(t, c.Visitor == p.clicks[2].Visitor && c.Visitor != p.clicks[0].Visitor && c.Visitor != 0, true)
}

func FuzzAnyQueryGivesShortValidUTMValues(f *testing.F) {
	f.Add("utm_source=%e2%82+%zz%")
	f.Fuzz(func(t *testing.T, query string) {
		var tags visitor.Tags
		tags.Fill([]byte(query))
		if text := visitor.NewCampaigns().OfVisit(tags[0], 1, 0); !utf8.ValidString(text) || utf8.RuneCountInString(text) > 100 {
			t.Errorf("got %q", text)
		}
	})
}
