package server

import (
	"bytes"
	_ "embed" // for pages.html
	"html/template"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/edge/internal/domains"
	"github.com/edgehop/edgehop/edge/internal/resolver"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/wasm/abi"
)

// unavailableFor is the Retry-After of a 503.
const unavailableFor = 5 * time.Second

//go:embed pages.html
var pageTemplates string

// pages are what a visitor to one brand's domains sees in place of a redirect.
type pages struct {
	templates *template.Template
	brand     domains.Brand
	// refusals repeat nothing from the request, so each is rendered once.
	refusals map[uint16][]byte
	// closedFor has the refusals that say more than their status does.
	closedFor map[abi.State][]byte
}

// notice is a page that only says something.
type notice struct {
	Label, Title, Advice string
	Retry                bool
}

func newPages(templates *template.Template, brand domains.Brand) *pages {
	p := &pages{templates: templates, brand: brand, refusals: map[uint16][]byte{}}
	for status, n := range map[uint16]notice{
		http.StatusNotFound:                   {Title: "There is no link here", Advice: "Check the address for a typo. Capital letters can matter."},
		http.StatusGone:                       {Title: "This link has ended", Advice: "It expired, was removed, or leads to a site that is blocked."},
		http.StatusUnavailableForLegalReasons: {Title: "This link was taken down", Advice: "It is unavailable for legal reasons."},
		http.StatusMethodNotAllowed:           {Title: "Short links can only be opened", Advice: "This address answers GET and HEAD requests."},
		http.StatusRequestEntityTooLarge:      {Title: "That is too much to send", Advice: "This address takes only a small form."},
		http.StatusRequestURITooLong:          {Title: "That address is too long", Advice: "It cannot be passed on to where this link leads."},
		http.StatusLoopDetected:               {Title: "This link leads back to itself", Advice: "Ask whoever shared it for another."},
		http.StatusTooManyRequests:            {Title: "Too many requests", Advice: "Your network has sent a lot of them just now. Wait a moment.", Retry: true},
		http.StatusServiceUnavailable:         {Title: "Back in a moment", Advice: "We cannot look this link up right now. It is not lost.", Retry: true},
	} {
		n.Label = strconv.Itoa(int(status))
		p.refusals[status] = p.renderOnce(n)
	}
	p.closedFor = map[abi.State][]byte{
		abi.UsedUp: p.renderOnce(notice{
			Label: "410", Title: "This link has been used up",
			Advice: "It could be opened only a limited number of times. Ask whoever shared it for a new one.",
		}),
		abi.Scheduled: p.renderOnce(notice{
			Label: "404", Title: "This link is not open yet",
			Advice: "You have the right address. Come back later.", Retry: true,
		}),
	}
	return p
}

func (p *pages) renderOnce(n notice) []byte {
	var html bytes.Buffer
	render(p, &html, "notice", n)
	return html.Bytes()
}

// framed is the data of a template: a page, and what surrounds it.
type framed[Page notice | previewPage | reportForm | gatePage | cardPage] struct {
	Brand domains.Brand
	Page  Page
}

func render[Page notice | previewPage | reportForm | gatePage | cardPage](p *pages, w io.Writer, name string, page Page) {
	if err := p.templates.ExecuteTemplate(w, name, framed[Page]{p.brand, page}); err != nil {
		panic(err) // the templates fit their types, and w is memory
	}
}

func beginPage(response *fasthttp.Response, status int) io.Writer {
	response.SetStatusCode(status)
	response.Header.SetContentType("text/html; charset=utf-8")
	response.Header.Set("Cache-Control", "no-store")
	response.Header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'")
	return response.BodyWriter()
}

func setRetryAfter(response *fasthttp.Response, wait time.Duration) {
	response.Header.Set("Retry-After", strconv.Itoa(max(int(math.Ceil(wait.Seconds())), 1)))
}

// refusal uses retryAfter for a 429 alone.
func (p *pages) refusal(response *fasthttp.Response, status uint16, retryAfter time.Duration) {
	beginPage(response, int(status))
	response.SetBodyRaw(p.refusals[status])
	switch status {
	case http.StatusMethodNotAllowed:
		response.Header.Set("Allow", "GET, HEAD")
	case http.StatusTooManyRequests:
		setRetryAfter(response, retryAfter)
	case http.StatusServiceUnavailable:
		setRetryAfter(response, unavailableFor)
	}
}

// closed is the refusal for a link that is used up, or has yet to start.
func (p *pages) closed(response *fasthttp.Response, status uint16, state abi.State) {
	beginPage(response, int(status))
	response.SetBodyRaw(p.closedFor[state])
}

type previewPage struct {
	Code        string
	Destination template.URL
	// Scheme is that of an app link, which need have no host.
	Scheme string
	// HostLabels are apart so that a narrow screen breaks the host at a dot.
	HostLabels []string
}

// preview names the host as a browser would find it, however the destination spells it.
func (p *pages) preview(response *fasthttp.Response, a *resolver.Answer) {
	page := previewPage{Code: string(poplink.CodeOf(a.Key)), Destination: checkedURL(a)}
	if scheme.IsApp(a.Location) {
		page.Scheme = scheme.Of(a.Location)
	} else if entry, err := blocklist.NewEntry(string(a.Location)); err == nil {
		page.HostLabels = strings.Split(entry.Host, ".")
	}
	render(p, beginPage(response, http.StatusOK), "preview", page)
}

// checkedURL lets a page link to a destination whose scheme the template package does not know.
func checkedURL(a *resolver.Answer) template.URL {
	return template.URL(a.Location) //nolint:gosec // the resolver gives no Location with a scheme that runs code
}

type gatePage struct {
	Code            string
	Password, Wrong bool
}

func (p *pages) gate(response *fasthttp.Response, a *resolver.Answer) {
	page := gatePage{Code: string(poplink.CodeOf(a.Key)), Password: a.Gate != resolver.LimitGate, Wrong: a.Gate == resolver.WrongPasswordGate}
	render(p, beginPage(response, int(a.Status)), "gate", page)
}
