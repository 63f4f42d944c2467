package linkform

import (
	"net/url"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/shared/plaintext"
	"github.com/edgehop/edgehop/shared/scheme"
)

// A campaign is not stored apart: it is the UTM parameters of the link's destination. The form
// carries them over to a new destination, and copies them to the fallback and the destinations of rules.

// campaignFields are named as the parameters are.
var campaignFields = [...]string{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"}

// spreadField is a box that gives the campaign to rules which were made without it.
const spreadField = "spread-campaign"

// campaign has a value, or "", for each of campaignFields.
type campaign [len(campaignFields)]string

// campaignValue is text as a field can hold it, so that one which is left alone comes back the same.
func campaignValue(text string) string { return plaintext.Line(text, len(text)) }

func campaignIn(address string) (c campaign) {
	_, pairs, _ := splitAddress(address)
	for i, name := range campaignFields {
		at := slices.IndexFunc(pairs, named(name))
		if at < 0 {
			continue
		}
		_, value, _ := strings.Cut(pairs[at], "=")
		decoded, err := url.QueryUnescape(value)
		if err == nil {
			value = decoded
		}
		c[i] = campaignValue(value)
	}
	return c
}

// putIn sets and removes an address's parameters where they differ, and leaves every other byte as it is.
func (c campaign) putIn(address string) string {
	own := campaignIn(address)
	if own == c || address == "" {
		return address
	}
	base, pairs, fragment := splitAddress(address)
	for i, name := range campaignFields {
		pair := name + "=" + strings.ReplaceAll(url.QueryEscape(c[i]), "+", "%20")
		at := slices.IndexFunc(pairs, named(name))
		switch {
		case c[i] == own[i]:
		case c[i] == "":
			pairs = slices.DeleteFunc(pairs, named(name))
		case at < 0:
			pairs = append(pairs, pair)
		default:
			pairs[at] = pair
		}
	}
	if len(pairs) > 0 {
		base += "?" + strings.Join(pairs, "&")
	}
	return base + fragment
}

// spreadTo gives the campaign to a rule's destination, or to the fallback. A value that is not the former campaign's is
// the destination's own, as the utm_content of one side of a split is, and stays.
func (c campaign) spreadTo(address string, former campaign) string {
	if scheme.IsApp(withScheme(address)) { // "tel:" takes no parameters
		return address
	}
	own := campaignIn(address)
	for i := range own {
		if own[i] == "" || own[i] == former[i] {
			own[i] = c[i]
		}
	}
	return own.putIn(address)
}

// pageOf is a typed address without its campaign.
func pageOf(address string) string { return campaign{}.putIn(withScheme(address)) }

// splitAddress leaves the fragment its "#".
func splitAddress(address string) (base string, pairs []string, fragment string) {
	whole, _, _ := strings.Cut(address, "#")
	base, query, _ := strings.Cut(whole, "?")
	if query != "" {
		pairs = strings.Split(query, "&")
	}
	return base, pairs, address[len(whole):]
}

func named(name string) func(pair string) bool {
	return func(pair string) bool { return pair == name || strings.HasPrefix(pair, name+"=") }
}

func (f *Form) campaign() (c campaign) {
	for i, name := range campaignFields {
		c[i] = campaignValue(f.Get(name))
	}
	return c
}

func (f *Form) setCampaign(c campaign) {
	for i, name := range campaignFields {
		f.Set(name, c[i])
	}
}

// HasCampaign reports whether any of the UTM fields is filled in.
func (f *Form) HasCampaign() bool { return f.Used(campaignFields[:]...) }

// RulesLackCampaign reports whether a rule's destination is without some of the UTM parameters.
func (f *Form) RulesLackCampaign() bool {
	c := f.campaign()
	for _, r := range f.Rules {
		if slices.ContainsFunc(r.Targets, func(t Target) bool { return c.spreadTo(t.URL, c) != t.URL }) {
			return true
		}
	}
	return false
}

// settleCampaign makes the UTM fields and the destination agree, by which of them has changed since the form was shown.
// A parameter that the destination has lost is gone if it is the same page, and is carried over to another.
func (f *Form) settleCampaign(shown *Form) {
	settled := f.campaign()
	before := shown.campaign()
	inAddress := campaignIn(f.Text("url"))
	samePage := f.meaning("url") == shown.meaning("url")
	for i := range settled {
		if settled[i] == before[i] && (inAddress[i] != "" || samePage) {
			settled[i] = inAddress[i]
		}
	}
	f.setCampaign(settled)
	f.Set("url", settled.putIn(f.Text("url")))
}

// spreadCampaign gives the campaign to a new fallback and the rules' new destinations, and to all of them once it has changed.
func (f *Form) spreadCampaign(shown *Form) {
	c := f.campaign()
	former := shown.campaign()
	everywhere := c != former || f.Checked(spreadField)
	if everywhere || pageOf(f.Text("fallback")) != pageOf(shown.Text("fallback")) {
		f.Set("fallback", c.spreadTo(f.Text("fallback"), former))
	}
	pagesByConditions := map[string][]string{}
	for _, r := range shown.Rules {
		conditions := r.conditions(f.Zone)
		pagesByConditions[conditions] = append(pagesByConditions[conditions], r.pages()...)
	}
	for _, r := range f.Rules {
		known := pagesByConditions[r.conditions(f.Zone)]
		for i, target := range r.Targets {
			if everywhere || !slices.Contains(known, pageOf(target.URL)) {
				r.Targets[i].URL = c.spreadTo(target.URL, former)
			}
		}
	}
}
