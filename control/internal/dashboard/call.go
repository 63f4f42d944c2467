package dashboard

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
)

// kit.js sets the first two.
const zoneCookie, themeCookie, flashCookie = "edgehop_zone", "edgehop_theme", "edgehop_flash"

// Call is one request, and its answer.
type Call struct {
	W     http.ResponseWriter
	R     *http.Request
	Actor access.Actor
	// Zone is the viewer's, or UTC until their browser has said.
	Zone *time.Location
	// Status is what a view will be sent with.
	Status int
	site   *Site
	// pageToken is empty until token makes it, and fileDigest until Upload has read a file.
	pageToken  string
	fileDigest []byte
}

// Context is the request's.
func (c *Call) Context() context.Context { return c.R.Context() }

// Now is the time in the viewer's zone.
func (c *Call) Now() time.Time { return c.site.config.Now().In(c.Zone) }

// LacksCountries reports whether no PoP can tell where a visitor is.
func (c *Call) LacksCountries() bool {
	return c.site.config.KnowsCountries != nil && !c.site.config.KnowsCountries()
}

// Origin is the dashboard's scheme and host: publicURL if the operator gave one, and else the request's.
func (c *Call) Origin(publicURL string) string {
	switch {
	case publicURL != "":
		return publicURL
	case c.R.TLS != nil:
		return "https://" + c.R.Host
	default:
		return "http://" + c.R.Host
	}
}

// Query returns a parameter of the URL.
func (c *Call) Query(name string) string { return c.R.URL.Query().Get(name) }

// With returns the URL of this call with parameters changed, given as name, value, name, value. "" removes one.
func (c *Call) With(pairs ...string) string {
	query := c.R.URL.Query()
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Del(pairs[i])
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return (&url.URL{Path: c.R.URL.Path, RawPath: c.R.URL.RawPath, RawQuery: query.Encode()}).String()
}

// Live reports whether the call comes from a live element, which wants a fragment.
func (c *Call) Live() bool { return c.R.Header.Get("Edgehop-Live") != "" }

// Redirect sends the viewer to a path.
func (c *Call) Redirect(path string) error {
	c.W.Header().Set("Location", path)
	c.W.WriteHeader(http.StatusSeeOther)
	return nil
}

// Offer makes the answer a file to save.
func (c *Call) Offer(name, contentType string) {
	c.W.Header().Set("Content-Type", contentType)
	c.W.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// flash is shown once, on the next page.
type flash struct {
	Text   string `json:"text"`
	Change uint64 `json:"change,omitempty"`
	Warn   bool   `json:"warn,omitempty"`
}

// Done redirects to a path, where message is shown once. It travels in a cookie, so it is no secret.
func (c *Call) Done(path, message string) error { return c.Changed(path, message, 0) }

// Changed is Done, with the live receipt of a change to links. change is the link's new version.
func (c *Call) Changed(path, message string, change uint64) error {
	return c.tell(path, flash{Text: message, Change: change})
}

// Partly is Changed, with a warning that not all was done. change is 0 if nothing was.
func (c *Call) Partly(path, message string, change uint64) error {
	return c.tell(path, flash{Text: message, Change: change, Warn: true})
}

func (c *Call) tell(path string, f flash) error {
	const mostRunes = 400
	if runes := []rune(f.Text); len(runes) > mostRunes {
		f.Text = string(runes[:mostRunes]) + "…"
	}
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	c.setCookie(flashCookie, base64.RawURLEncoding.EncodeToString(data), time.Minute)
	return c.Redirect(path)
}

// setCookie removes one that is given no value.
func (c *Call) setCookie(name, value string, life time.Duration) {
	if value == "" {
		life = -time.Second
	}
	http.SetCookie(c.W, &http.Cookie{ //nolint:gosec // it holds no secret, and must work over plain HTTP on loopback
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (c *Call) takeFlash() (f flash) {
	value := cookieOf(c.R, flashCookie)
	if value == "" {
		return f
	}
	c.setCookie(flashCookie, "", 0)
	if data, err := base64.RawURLEncoding.DecodeString(value); err != nil || json.Unmarshal(data, &f) != nil {
		return flash{}
	}
	return f
}

func cookieOf(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func zoneOf(r *http.Request) *time.Location {
	name := cookieOf(r, zoneCookie)
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return time.UTC
	}
	return zone
}
