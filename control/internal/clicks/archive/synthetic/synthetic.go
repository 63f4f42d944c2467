// Package synthetic makes up clicks that are about as varied as real ones, for tests and benchmarks.
package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/edgehop/edgehop/shared/click"
)

const (
	dayMillis = 24 * 60 * 60 * 1000

	cities         = 20_000
	citiesInRegion = 8
	countries      = 200
	referrers      = 5000
	campaigns      = 2000
	// regulars is how many earlier visitors of the day may come again.
	regulars = 1 << 16
	// scatter is a prime that spreads the ranks of links over their IDs.
	scatter = 2_654_435_761
)

// Traffic draws clicks. Links, cities, referrers and campaigns are popular by Zipf's law.
type Traffic struct {
	*rand.Rand
	links                                uint64
	cities, regions, referrers, campaign []string
	countries                            []string
	visitors                             []uint64
	day                                  int64
}

// New returns the traffic of links with IDs from 0, which one seed always makes the same.
func New(seed uint64, links int) *Traffic {
	t := &Traffic{
		Rand: rand.New(rand.NewPCG(seed, 0)), links: uint64(links), //nolint:gosec // it must be repeatable
		cities: names("City %d", cities), regions: names("Region %d", cities/citiesInRegion),
		referrers: names("www.site%d.example", referrers), campaign: names("campaign-%d", campaigns),
	}
	for range t.regions {
		country := t.zipf(countries)
		t.countries = append(t.countries, string([]byte{byte('A' + country/26), byte('A' + country%26)}))
	}
	return t
}

func names(format string, n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf(format, i)
	}
	return all
}

// zipf draws from 0 to n-1, each about as often as 1 over its rank.
func (t *Traffic) zipf(n int) int { return min(int(math.Pow(float64(n+1), t.Float64()))-1, n-1) }

func (t *Traffic) pick(from ...string) string { return from[t.zipf(len(from))] }

// LinkOfRank returns the ID of a link by its popularity, from 0.
func (t *Traffic) LinkOfRank(rank int) uint64 { return uint64(rank) * scatter % t.links }

// Link draws a link's ID.
func (t *Traffic) Link() uint64 { return t.LinkOfRank(t.zipf(int(t.links))) }

// Click draws all else of a click. A tenth are bots', and a third of people come again on the same day.
func (t *Traffic) Click(millis int64, link uint64) click.Click {
	c := click.Click{Time: millis, Link: link, QR: t.IntN(30) == 0, Visitor: t.visitor(millis)}
	if t.IntN(20) > 0 {
		city := t.zipf(cities)
		c.City = t.cities[city]
		c.Region = t.regions[city/citiesInRegion]
		c.Country = t.countries[city/citiesInRegion]
	}
	if t.IntN(5) > 1 {
		c.Referrer = t.pick(t.referrers...)
	}
	if link%3 == 0 || t.IntN(20) == 0 {
		t.tag(&c)
	}
	if link%50 == 0 {
		c.Destination = t.pick("https://example.com/a", "https://example.com/b")
	}
	c.Bot = t.IntN(10) == 0
	if !c.Bot {
		c.Device = t.pick("mobile", "desktop", "tablet")
		c.OS = t.pick("Android", "iOS", "Windows", "macOS", "Linux", "")
		c.Browser = t.pick("Chrome", "Safari", "Edge", "Firefox", "Samsung Browser", "Opera")
		if t.IntN(6) == 0 {
			c.App = t.pick("Instagram", "Facebook", "TikTok", "LinkedIn")
		}
	}
	return c
}

// tag gives a third of the links UTM values of their own, and the visits of the others any.
func (t *Traffic) tag(c *click.Click) {
	n := int(c.Link / 3 % campaigns)
	if c.Link%3 != 0 {
		n = t.zipf(campaigns)
	}
	c.UTMSource = []string{"newsletter", "twitter", "facebook", "google", "partner", "Newsletter", "poster"}[n%7]
	c.UTMMedium = []string{"email", "social", "cpc", "print"}[n%4]
	c.UTMCampaign = t.campaign[n]
}

func (t *Traffic) visitor(millis int64) uint64 {
	if day := millis / dayMillis; day != t.day {
		t.day = day
		t.visitors = t.visitors[:0]
	}
	if len(t.visitors) > 0 && t.IntN(3) == 0 {
		return t.visitors[t.IntN(len(t.visitors))]
	}
	visitor := t.Uint64() >> (64 - 8*click.VisitorBytes)
	if len(t.visitors) < regulars {
		t.visitors = append(t.visitors, visitor)
	} else {
		t.visitors[t.IntN(regulars)] = visitor
	}
	return visitor
}
