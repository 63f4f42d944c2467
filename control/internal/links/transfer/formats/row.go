package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/wallclock"
	"github.com/edgehop/edgehop/shared/scheme"
)

// reading turns records into rows. Its methods keep the first refusal, and go on.
type reading struct {
	*File
	*record
	refusal error
	// remarks become notes if the row is taken.
	remarks []string
	out     []Row
}

func (r *reading) refuse(err error) {
	if err != nil && r.refusal == nil {
		r.refusal = err
	}
}

func (r *reading) remark(text string) { r.remarks = append(r.remarks, text) }

// rows returns a slice that the next call reuses.
func (r *reading) rows(from *record) []Row {
	r.record = from
	r.refusal = nil
	r.remarks = append(r.remarks[:0], r.changes...)
	if r.fault != "" {
		r.refuse(errors.New(r.fault))
	}
	addresses := r.addresses()
	l := r.link()
	r.out = r.out[:0]
	for _, a := range addresses {
		row := Row{Line: r.line, Link: l, Own: r.own}
		r.locate(&row.Link, a)
		r.out = append(r.out, row)
		l.Clicks = 0 // they are counted once
	}
	if errors.Is(r.refusal, errHashMissing) {
		r.out[0].Refusal = r.refusal.Error()
		return r.out
	}
	if r.refusal != nil {
		name := Link{Domain: addresses[0].domain, Code: addresses[0].code, Settings: link.Settings{Destination: l.Destination}}
		return append(r.out[:0], Row{Line: r.line, Link: name, Refusal: r.refusal.Error()})
	}
	for i, text := range r.remarks {
		if !slices.Contains(r.remarks[:i], text) {
			r.Notes.Add(r.line, text)
		}
	}
	return r.out
}

// addresses returns the record's own, and then those of its custom links.
func (r *reading) addresses() []address {
	const most = 100
	own, err := r.address()
	r.refuse(err)
	all := []address{own}
	for text := range strings.FieldsFuncSeq(r.value(fieldCustomURL), func(c rune) bool { return strings.ContainsRune(",;| \n\v", c) }) {
		custom := splitShortURL(text)
		custom.domain = cmp.Or(custom.domain, own.domain)
		switch {
		case custom.code == "" || len(all) > most:
			r.refuse(r.wrong(fieldCustomURL, fmt.Errorf("is not a short link, or a list of up to %d", most)))
			return all
		case all[0].code == "":
			all[0] = custom
		case !slices.ContainsFunc(all, func(a address) bool { return a.key(r.options.Domain) == custom.key(r.options.Domain) }):
			all = append(all, custom)
		}
	}
	return all
}

// locate puts a link on its domain.
func (r *reading) locate(l *Link, a address) {
	if r.nesting.covers(a, r.record, r.options.Domain) {
		a.code = strings.TrimSuffix(a.code, "/")
		l.ForwardPath = l.ForwardPath || !l.Template
	}
	l.Domain = a.domain
	l.Code = a.code
	switch vendor := vendorOf(a.domain); {
	case r.options.Domain != "":
		l.Domain = r.options.Domain
	case r.own && a.domain != "":
	case vendor != "":
		l.Domain = ""
		r.remark("Links on " + vendor + ", which is a vendor's domain, go on the default domain")
	case a.domain == "":
		r.remark("Links with no domain go on the default domain")
	case Host(a.domain) == Host(l.Destination) && !scheme.IsApp(l.Destination):
		r.refuse(fmt.Errorf("the destination is on the link's own domain, %.100s, and could redirect in a loop: put the links on another with --domain", Host(a.domain)))
	}
	if to := Host(l.Destination); r.homes[to] && !scheme.IsApp(l.Destination) {
		r.refuse(fmt.Errorf("the destination is on %s, which this file makes a short domain, and could redirect in a loop: give the final destination in its place", to))
	}
	if l.Code == "" {
		r.remark("Links with no code are given one")
	}
	if l.ForwardPath && r.nesting[a.key(r.options.Domain)].hasBeneath {
		l.ForwardPath = false
		r.remark("Links that have others beneath them answer their own path alone, and do not forward the rest")
	}
}

func (r *reading) link() Link {
	l := Link{
		Owner: r.value(fieldOwner), Exact: r.flag(fieldExact),
		CreatedAt: r.time(fieldCreated), UpdatedAt: r.time(fieldUpdated), Clicks: r.count(fieldClicks),
		DomainSettings: DomainSettings{
			RootURL: r.get(fieldRootURL), RootStatus: r.number(fieldRootStatus),
			NotFoundURL: r.get(fieldNotFoundURL), NotFoundStatus: r.number(fieldNotFoundStatus),
			BrandName: r.get(fieldBrandName), BrandColor: r.get(fieldBrandColor),
		},
	}
	if !r.has(fieldClicks) {
		l.Clicks = r.count(fieldVisits)
	}
	if r.own {
		l.Set = r.get(fieldSet)
	} else if r.get(fieldSet) != "" {
		r.remark(`The field "set" is kept only from Edgehop's own exports`)
	}
	r.readSettings(&l)
	r.readLife(&l)
	l.Destination = r.complete(l.Destination)
	switch {
	case l.Destination == "" && !l.Deleted && (!r.own || r.get(fieldState) == "active"):
		r.refuse(errors.New("the row has no destination"))
	case strings.ContainsRune(l.Destination, utf8.RuneError):
		r.refuse(errors.New("the destination has a \ufffd in it, where a character was lost when the file was saved"))
	case !norm.NFC.IsNormalString(l.Destination): // a site may tell the two forms apart, so neither is made into the other
		r.remark("Destinations whose accents are stored apart from their letters, as some programs save text, are kept so: check that they open")
	}
	return l
}

// complete gives a destination the scheme, or the site, that it lacks.
func (r *reading) complete(typed string) string {
	switch {
	case typed == "" || isURL(typed):
		return typed
	case isPath(typed) && r.options.Site == "":
		r.refuse(fmt.Errorf("the destination %.60q is a path on the old site: give that site's address with --site", typed))
		return typed
	case isPath(typed):
		return r.options.Site + typed
	case hasHost(typed), bareIP.MatchString(typed):
		r.remark("Destinations with no scheme are given https://")
		return "https://" + typed
	default:
		return typed
	}
}

// bareIP is an IPv4 address with no scheme.
var bareIP = regexp.MustCompile(`^\d{1,3}(\.\d{1,3}){3}(:\d+)?([/?#]|$)`)

func (r *reading) title() string {
	if r.own {
		return r.verbatim(fieldTitle)
	}
	title := tidy(cmp.Or(r.get(fieldTitle), r.get(fieldDescription)))
	if len(title) > link.MaxTitle && utf8.RuneCountInString(title) > link.MaxTitle {
		r.remark(fmt.Sprintf("Titles are cut to %d characters", link.MaxTitle))
		return string([]rune(title)[:link.MaxTitle])
	}
	return title
}

// tidy makes one line of text, with ordinary spaces and composed accents.
func tidy(text string) string {
	odd := func(c rune) bool { return c < ' ' || c > '~' && (unicode.IsControl(c) || c == '\u00a0') }
	if strings.ContainsFunc(text, odd) {
		text = strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || odd(c) }), " ")
	}
	return norm.NFC.String(text)
}

func (r *reading) tags() (tags []string) {
	text := r.get(fieldTags)
	if text == "" {
		return nil
	}
	if !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &tags) != nil {
		if r.isJSON && strings.IndexAny(text, "[{") == 0 {
			r.refuse(r.wrong(fieldTags, errors.New("is not a list of names")))
		}
		tags = strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(cmp.Or(r.tagSeparators, ",;|"), c) })
	}
	if r.own && r.isJSON {
		return tags
	}
	for i, tag := range tags {
		tags[i] = strings.TrimSpace(tag)
		if !r.own {
			tags[i] = tidy(tags[i])
		}
	}
	return slices.DeleteFunc(tags, func(tag string) bool { return tag == "" })
}

// wrong words an error in a field's value.
func (r *reading) wrong(f field, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%.60q in %.40q %w", r.get(f), r.label(f), err)
}

func (r *reading) count(f field) uint64 {
	n, err := parseCount(r.value(f))
	r.refuse(r.wrong(f, err))
	return n
}

// number is a count that later checks will find too large, if it is.
func (r *reading) number(f field) int { return int(min(r.count(f), math.MaxInt32)) }

func (r *reading) flag(f field) bool {
	set, err := parseFlag(r.value(f))
	r.refuse(r.wrong(f, err))
	return set
}

func (r *reading) time(f field) time.Time {
	t, err := r.times.parse(r.value(f))
	if err == nil && !t.IsZero() && (t.Year() < 1970 || t.Year() > 9999) {
		err = errors.New("is not between the years 1970 and 9999")
	}
	r.refuse(r.wrong(f, err))
	return t
}

// boundary reads a start or an expiry. A date with no time stands for the start of a day in the user's
// zone: of that day, or of so many days later.
func (r *reading) boundary(f field, daysLater int) time.Time {
	t := r.time(f)
	if t.IsZero() || !isDateAlone(r.value(f), t) {
		return t
	}
	start := wallclock.In(t.AddDate(0, 0, daysLater), cmp.Or(r.options.Zone, time.UTC)).UTC()
	if start.Year() > 9999 { // some write 9999-12-31 for never
		return t
	}
	return start
}
