package linkpages

import (
	"cmp"
	"path"
	"strings"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/clickpages"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkform"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/qr"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/scheme"
)

// qrSize is enough for print.
const qrSize = 1024

type linkPage struct {
	*shown
	Editable, Deletable, Restorable bool
	// Recipients are those that it can be moved to.
	Recipients []dashboard.Option
	Rules      []ruleText
	Report     *clickpages.Report
	History    []event
	Pages      dashboard.Pager
}

func (p *pages) showLink(c *dashboard.Call) error {
	l, err := p.find(c, refOf(c))
	if err != nil {
		return err
	}
	ended := l.State == link.Deleted || l.State == link.TakenDown
	page := linkPage{
		shown: l, Rules: describeRules(l.Rules, c.Zone), Editable: editable(c, l),
		Deletable: c.Actor.Changes(l.Owner) && !ended, Restorable: links.Restorable(c.Actor, &l.Link),
	}
	if page.Editable && c.Actor.MovesLinksOf(l.Owner) {
		page.Recipients = dashboard.RecipientChoices(p.Accounts.Owners(c.Actor), l.Owner)
	}
	if page.Report, err = p.Clicks.Report(c, &l.Link); page.Report == nil {
		return err
	}
	if page.History, page.Pages, err = p.history(c, l); err != nil {
		return err
	}
	return p.link.Page(c, l.Site+"/"+l.Code, page)
}

func (p *pages) drawQR(c *dashboard.Call) error {
	l, err := p.Links.Get(c.Context(), c.Actor, refOf(c))
	if err != nil {
		return err
	}
	code, err := qr.New(poplink.ScanURL(p.Links.ShortURL(l)))
	if err != nil {
		return err
	}
	extension := path.Ext(c.R.URL.Path)
	format := qr.Format(extension[1:])
	image, err := code.Image(format, qrSize)
	if err != nil {
		return err
	}
	c.Offer(strings.ReplaceAll(l.Code, "/", "-")+extension, format.MediaType())
	_, _ = c.W.Write(image) // the viewer may have gone
	return nil
}

// shown is a link, as templates want it.
type shown struct {
	link.Link
	rollup.Counts
	ShortURL, Site, OwnerName string
	// Heading is its title, or else that of its destination's page.
	Heading string
	State   link.State
	Trend   []uint64
}

func show(e *catalog.Entry) *shown {
	s := &shown{Link: e.Link, Counts: e.Clicks, ShortURL: e.ShortURL, Site: e.Site, OwnerName: e.Owner, Heading: e.Link.Title, State: e.State}
	if e.Preview != nil {
		s.Heading = cmp.Or(s.Heading, e.Preview.Title)
	}
	if s.Heading == s.Destination { // as YOURLS titles a page that it could not read
		s.Heading = ""
	}
	return s
}

// Path is that of the link's page, or of one beneath it.
func (s *shown) Path(beneath string) string { return dashboard.LinkSubpath(s.Domain, s.Code, beneath) }

// Targets are where a visit goes that meets no rule's conditions: to the destination, unless a rule has none.
func (s *shown) Targets() []string {
	catchAll := rules.CatchAll(s.Rules)
	if catchAll < 0 {
		return []string{s.Destination}
	}
	var targets []string
	for _, v := range s.Rules[catchAll].Variants() {
		if v.Weight > 0 {
			targets = append(targets, v.LongURL)
		}
	}
	return targets
}

// Leads is the start of the Targets, to be taken in at a glance.
func (s *shown) Leads() string {
	return dashboard.Glimpse(s.Targets()...)
}

// Bypass is the number of a rule that leaves the destination no visitor, or 0.
func (s *shown) Bypass() int { return linkform.Bypass(s.Settings) + 1 }

// StateName is for people.
func (s *shown) StateName() string {
	return dashboard.Capital(strings.ReplaceAll(string(s.State), "-", " "))
}

// Tone is the class of the state's badge.
func (s *shown) Tone() string {
	switch s.State {
	case link.Live:
		return "good"
	case catalog.Scheduled:
		return "accent"
	case link.Expired, link.UsedUp:
		return "warn"
	default:
		return "bad"
	}
}

// Ref names the link in one value, which parseRef reads.
func (s *shown) Ref() string { return refText(&s.Link) }

func refText(l *link.Link) string { return l.Domain + "/" + l.Code }

func parseRef(text string) links.Ref {
	domain, code, _ := strings.Cut(text, "/")
	return links.Ref{Domain: domain, Code: code}
}

// refOf is the link that a call's URL names.
func refOf(c *dashboard.Call) links.Ref {
	return links.Ref{Domain: c.Query("domain"), Code: c.R.PathValue("code")}
}

func (p *pages) find(c *dashboard.Call, ref links.Ref) (*shown, error) {
	e, err := p.Catalog.Get(c.Context(), c.Actor, ref)
	if err != nil {
		return nil, err
	}
	return show(e), nil
}

// HasWebPage reports whether the destination can be opened as it stands.
func (s *shown) HasWebPage() bool { return scheme.IsWeb(s.Destination) && !s.Template }
