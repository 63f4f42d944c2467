// Package linkform turns a link into the fields of a form, and what was typed there into changes.
package linkform

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/plaintext"
)

// Form is a link as it is typed.
type Form struct {
	dashboard.Form
	Rules []Rule
	// Zone is that of the form's times. It travels with the form, as the viewer's may change meanwhile.
	Zone *time.Location
}

// Blank returns the form for a new link.
func Blank(zone *time.Location) *Form {
	return &Form{Form: dashboard.Form{Values: url.Values{"status": {strconv.Itoa(link.DefaultRedirectStatus)}}}, Zone: zone}
}

// Of returns the form that edits a link.
func Of(l *link.Link, zone *time.Location) *Form {
	f := showing(l.Settings, zone)
	f.Set(seenField, encodeSeen(l.Settings))
	return f
}

func showing(s link.Settings, zone *time.Location) *Form {
	f := Blank(zone)
	f.Set("url", s.Destination)
	f.setCampaign(campaignIn(s.Destination))
	f.Set("title", s.Title)
	f.Set("tags", JoinTags(s.Tags))
	f.Set("fallback", s.Fallback)
	f.Set("card-title", s.CardTitle)
	f.Set("card-description", s.CardDescription)
	f.Set("card-image", s.CardImage)
	f.Set("external-id", s.ExternalID)
	f.Set("metadata", string(s.Metadata))
	for name, n := range map[string]int{"status": s.RedirectStatus, "visits": s.MaxVisits, "cache": s.CacheSeconds} {
		if n != 0 {
			f.Set(name, strconv.Itoa(n))
		}
	}
	for name, on := range map[string]bool{"forward-query": s.ForwardQuery, "forward-path": s.ForwardPath, "template": s.Template} {
		if on {
			f.Set(name, "on")
		}
	}
	f.setMoment("expires", s.ExpiresAt)
	f.setMoment("starts", s.StartsAt)
	for _, r := range s.Rules {
		f.Rules = append(f.Rules, f.ruleOf(r))
	}
	return f
}

// Read takes a posted form. zone is for one that names none.
func Read(posted dashboard.Form, zone *time.Location) *Form {
	if named, err := time.LoadLocation(posted.Get("zone")); err == nil && posted.Get("zone") != "" {
		zone = named
	}
	return &Form{Form: posted, Rules: readRules(posted), Zone: zone}
}

// clone returns a form whose fields and targets can be set without changing this one's.
func (f *Form) clone() *Form {
	c := &Form{Form: dashboard.Form{Values: maps.Clone(f.Values)}, Rules: slices.Clone(f.Rules), Zone: f.Zone}
	for i := range c.Rules {
		c.Rules[i].Targets = slices.Clone(c.Rules[i].Targets)
	}
	return c
}

// Used reports whether any of these fields is filled in, or is wrong. The default status does not count.
func (f *Form) Used(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		usual := name == "status" && f.Get(name) == strconv.Itoa(link.DefaultRedirectStatus)
		return f.Get(name) != "" && !usual || f.Errors[name] != ""
	})
}

// InputOf returns the name of the input that a refusal is about, or "" if it is about the whole form.
func (f *Form) InputOf(err error) string {
	field := problem.FieldOf(err)
	for i := range f.Rules {
		if field == rules.Field(i) {
			return ruleField(i, "")
		}
	}
	return map[string]string{
		"longUrl": "url", "customAlias": "alias", "title": "title", "tags": "tags", "redirectStatus": "status",
		"expiresAt": "expires", "startsAt": "starts", "fallbackUrl": "fallback", "forwardPath": "forward-path",
		"cardTitle": "card-title", "cardDescription": "card-description", "cardImage": "card-image",
		"cacheSeconds": "cache", "maxVisits": "visits", "password": "password", "externalId": "external-id", "metadata": "metadata",
	}[field]
}

// meaning is alike in two forms whose field of this name says the same. That of the destination leaves out
// its campaign, which has fields of its own. A page loses the bidirectional controls of the text that it shows.
func (f *Form) meaning(name string) string {
	text := strings.TrimSpace(plaintext.StripBidi(f.Get(name)))
	switch name {
	case "url":
		return pageOf(text)
	case "fallback", "card-image":
		return withScheme(text)
	case "tags":
		return JoinTags(SplitTags(text))
	case "starts", "expires":
		return f.moment(name).meaning(f.Zone)
	default:
		return text
	}
}

// bareAddress is what an address bar shows: a host with a dot in it, and no scheme.
var bareAddress = regexp.MustCompile(`^[\pL\d-]+(\.[\pL\d-]+)+(:\d+)?([/?#]|$)`)

// withScheme takes a bare address for HTTPS, as a browser does.
func withScheme(address string) string {
	if bareAddress.MatchString(address) {
		return "https://" + address
	}
	return address
}
