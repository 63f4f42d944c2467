package linkform

import (
	"cmp"
	"strconv"
	"time"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// Request asks for the link that the form describes. defaultTTL is the life of one with no expiry, or 0.
func (f *Form) Request(now time.Time, defaultTTL time.Duration) (links.Request, error) {
	typed, err := f.settings(link.Defaults())
	patch := link.Diff(link.Defaults(), typed)
	patch.Destination = &typed.Destination
	if err == nil {
		err = f.check(patch, typed, now, defaultTTL > 0)
	}
	patch.Password = f.password()
	if f.Get("owner") != "" {
		patch.Owner = new(f.Get("owner"))
	}
	return links.Request{Patch: patch, Alias: f.Text("alias"), Domain: f.Get("domain"), Random: f.Checked("random") && f.Text("alias") == ""}, err
}

// Changes returns only what differs from a link's settings, so that what was not touched is not judged again.
// A form that was opened earlier must be merged with the link first.
func (f *Form) Changes(old link.Settings, now time.Time) (link.Patch, error) {
	typed, err := f.settings(old)
	if err != nil {
		return link.Patch{}, err
	}
	patch := link.Diff(old, typed)
	bypass := Bypass(typed)
	if bypass >= 0 && patch.Rules == nil && pageOf(typed.Destination) != pageOf(old.Destination) {
		return link.Patch{}, refuse("longUrl", "no visitor would go there, as rule %d has no conditions and takes them all: change that rule's destinations, or remove it", bypass+1)
	}
	err = f.check(patch, typed, now, false)
	patch.Password = f.password()
	return patch, err
}

// settings returns old, with what was typed in place of what the form showed of it.
func (f *Form) settings(old link.Settings) (link.Settings, error) {
	shown := showing(old, f.Zone)
	typed := f.clone()
	typed.settleCampaign(shown)
	typed.followDestination(shown)
	typed.spreadCampaign(shown)

	s := old
	s.Destination = withScheme(typed.Text("url"))
	s.Fallback = typed.meaning("fallback")
	s.ForwardQuery = typed.Checked("forward-query")
	s.ForwardPath = typed.Checked("forward-path")
	s.Template = typed.Checked("template")
	s.CardTitle = typed.meaning("card-title")
	s.CardDescription = typed.meaning("card-description")
	s.CardImage = typed.meaning("card-image")
	if typed.meaning("title") != shown.meaning("title") {
		s.Title = typed.Text("title")
	}
	if typed.meaning("tags") != shown.meaning("tags") {
		s.Tags = SplitTags(typed.Get("tags"))
	}
	if typed.meaning("external-id") != shown.meaning("external-id") {
		s.ExternalID = typed.Text("external-id")
	}
	if typed.meaning("metadata") != shown.meaning("metadata") {
		s.Metadata = link.Metadata(typed.Text("metadata"))
	}
	var mistakes [6]error
	s.RedirectStatus, mistakes[0] = whole("redirectStatus", typed.Text("status"), old.RedirectStatus)
	s.MaxVisits, mistakes[1] = whole("maxVisits", typed.Text("visits"), 0)
	s.CacheSeconds, mistakes[2] = whole("cacheSeconds", typed.Text("cache"), 0)
	s.ExpiresAt, mistakes[3] = typed.moment("expires").parse("expiresAt", f.Zone)
	s.StartsAt, mistakes[4] = typed.moment("starts").parse("startsAt", f.Zone)
	s.Rules, mistakes[5] = typed.rules(old.Rules)
	return s, cmp.Or(mistakes[:]...)
}

// check refuses what the API would take, but a person cannot have meant. It judges only what the patch touches.
func (f *Form) check(patch link.Patch, typed link.Settings, now time.Time, expiresByDefault bool) error {
	endless := typed.ExpiresAt.IsZero() && !expiresByDefault
	switch {
	case f.Get("password") != "" && f.Checked("no-password"):
		return refuse("password", "either type a new password or tick “Remove the password”, but not both")
	case typed.Fallback != "" && endless && (patch.Fallback != nil || patch.ExpiresAt.Set):
		return refuse("fallbackUrl", "the link never expires, so no visitor would go there: set an expiry, or clear this")
	case !patch.ExpiresAt.At.IsZero() && !patch.ExpiresAt.At.After(now):
		return refuse("expiresAt", "the expiry, %s (%s), is in the past", typed.ExpiresAt.In(f.Zone).Format(dashboard.TimeLayout), f.Zone)
	case patch.Rules != nil:
		return checkReach(typed.Rules)
	default:
		return nil
	}
}

// password is nil if the link's stays as it is.
func (f *Form) password() *string {
	if f.Get("password") == "" && !f.Checked("no-password") {
		return nil
	}
	return new(f.Get("password"))
}

func whole(field, text string, blank int) (int, error) {
	if text == "" {
		return blank, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, refuse(field, "%.20q is not a whole number", text)
	}
	return n, nil
}

func refuse(field, format string, args ...any) error {
	return problem.New(problem.InvalidRequest, format, args...).In(field)
}
