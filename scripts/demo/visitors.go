package main

import (
	"math/rand/v2"

	"github.com/edgehop/edgehop/shared/click"
)

// region is a PoP, and where its visitors are.
type region struct {
	name      string
	countries []string
	// noon is the hour in UTC at which it is busiest.
	noon int
	url  string
}

func regions() []region {
	return []region{
		{name: "lis", countries: []string{"DE", "GB", "PT", "FR", "ES", "NG"}, noon: 12},
		{name: "sfo", countries: []string{"US", "CA", "BR", "MX"}, noon: 20},
		{name: "nrt", countries: []string{"JP", "IN", "KR", "AU", "SG"}, noon: 3},
	}
}

// browser is a User-Agent, and what a PoP makes of it.
type browser struct {
	header string
	agent  click.Agent
}

type visitor struct {
	browser
	channel
	country string
	// person stands for the hash that a PoP makes of an address and a browser.
	person uint64
}

// channel is how a visitor came by a link.
type channel struct{ referrer, source, medium, campaign string }

// dailyPeople is small enough that some come twice.
const dailyPeople = 20_000

func (r *region) visitor() visitor {
	const chrome = ") AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0.0.0 "
	const safari = ") AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 "
	return visitor{
		country: pick(r.countries),
		person:  1 + rand.Uint64N(dailyPeople),
		channel: pick([]channel{
			{},
			{referrer: "search.example"},
			{"social.example", "social", "post", "spring-sale"},
			{"mail.example", "newsletter", "email", "spring-sale"},
			{"news.example", "partners", "banner", "launch"},
			{referrer: "forum.example"},
		}),
		browser: pick([]browser{
			{"Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X" + safari + "Mobile/15E148 Safari/604.1", click.Agent{Device: "mobile", OS: "iOS", Browser: "Safari"}},
			{"Mozilla/5.0 (Linux; Android 10; K" + chrome + "Mobile Safari/537.36", click.Agent{Device: "mobile", OS: "Android", Browser: "Chrome"}},
			{"Mozilla/5.0 (Windows NT 10.0; Win64; x64" + chrome + "Safari/537.36", click.Agent{Device: "desktop", OS: "Windows", Browser: "Chrome"}},
			{"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7" + safari + "Safari/605.1.15", click.Agent{Device: "desktop", OS: "macOS", Browser: "Safari"}},
			{"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", click.Agent{Device: "desktop", OS: "Linux", Browser: "Firefox"}},
			{"curl/8.5.0", click.Agent{Bot: true}},
		}),
	}
}

// pick favours the first: each is the choice of a third of those who passed over the ones before it.
func pick[T any](choices []T) T {
	for i := 0; ; i++ {
		if rand.IntN(3) == 0 {
			return choices[i%len(choices)]
		}
	}
}
