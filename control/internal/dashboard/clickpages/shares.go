package clickpages

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/shares"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/chart"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// sharedWait is how long a shared report waits for its turn.
const sharedWait = 10 * time.Second

// summary says in words which report a share shows.
type summary struct {
	Link, Period string
	Chips        []Chip
}

func summarize(link string, filters reports.Filters, preset, from, to string) summary {
	s := summary{Link: link, Period: from + " to " + to, Chips: chipsOf(filters, address{query: url.Values{}})}
	for _, known := range chart.Presets() {
		if known.Name == preset {
			s.Period = known.Phrase
		}
	}
	return s
}

func summaryOf(s *shares.Shared) summary {
	return summarize(s.ShortURL, shares.FiltersOf(&s.Share), s.Range, s.From, s.To)
}

type sharePage struct {
	Form    dashboard.Form
	Summary summary
	// URL is that of the report which has just been shared.
	URL string
}

// requestIn reads the report that a call's URL names, as Report.SharePath wrote it.
func requestIn(c *dashboard.Call) shares.Request {
	domain, code, _ := strings.Cut(c.Query("link"), "/")
	request := shares.Request{Link: links.Ref{Domain: domain, Code: code}, Filters: reports.FiltersIn(c.R.URL.Query()), Zone: c.Zone.String()}
	period, _ := chart.Choose(c.Query("range"), c.Query("from"), c.Query("to"), c.Now()) // the report showed the default too
	request.Range = period.Preset
	if period.Preset == "" {
		request.From = c.Query("from")
		request.To = c.Query("to")
	}
	return request
}

func (p *Pages) showShareForm(c *dashboard.Call, form dashboard.Form) error {
	r := requestIn(c)
	link := strings.TrimPrefix(c.Query("link"), "/")
	return p.shareForm.Page(c, "Share a report", sharePage{Form: form, Summary: summarize(link, r.Filters, r.Range, r.From, r.To)})
}

func (p *Pages) share(c *dashboard.Call, form dashboard.Form) error {
	request := requestIn(c)
	request.Name = form.Text("name")
	shared, path, err := p.config.Shares.Add(c.Context(), c.Actor, request)
	if err != nil {
		field := ""
		if refusal := problem.As(err); refusal != nil && refusal.Field == "name" {
			field = "name"
		}
		return c.ShowAgain(form, field, err, p.showShareForm)
	}
	return p.shareForm.Page(c, "Share a report", sharePage{Summary: summaryOf(&shared), URL: c.Origin(p.config.PublicURL) + path})
}

type sharesPage struct{ Shares []listedShare }

type listedShare struct {
	shares.Shared
	Summary summary
}

func (p *Pages) listShares(c *dashboard.Call) error {
	all, err := p.config.Shares.List(c.Context(), c.Actor)
	if err != nil {
		return err
	}
	var page sharesPage
	for _, shared := range all {
		page.Shares = append(page.Shares, listedShare{Shared: shared, Summary: summaryOf(&shared)})
	}
	return p.shareList.Page(c, "Shared reports", page)
}

func (p *Pages) revoke(c *dashboard.Call) error {
	if err := p.config.Shares.Revoke(c.Context(), c.Actor, c.R.PathValue("id")); err != nil {
		return c.Failed("/overview/shares", err)
	}
	return c.Done("/overview/shares", "Revoked: its link no longer works.")
}

type sharedPage struct {
	Name    string
	Summary summary
	Report  *Report
}

// showShared takes nothing of the report from the URL but its format, and has the sharer's time zone.
func (p *Pages) showShared(c *dashboard.Call) error {
	shared, subject, err := p.config.Shares.Open(c.Context(), c.R.PathValue("secret"))
	if err != nil {
		return err
	}
	if c.Zone, err = time.LoadLocation(shared.Zone); err != nil {
		return fmt.Errorf("find the time zone of a shared report: %w", err)
	}
	period, err := chart.Choose(shared.Range, shared.From, shared.To, c.Now())
	if err != nil {
		return err
	}
	select {
	case p.sharedTurns <- struct{}{}:
		defer func() { <-p.sharedTurns }()
	case <-time.After(sharedWait):
		return problem.New(problem.Unavailable, "too many shared reports are being read: try again in a moment")
	case <-c.Context().Done():
		return c.Context().Err()
	}
	report, err := p.answer(c, &Report{subject: subject, period: period, address: address{path: c.R.URL.EscapedPath(), query: url.Values{}}, Shared: true})
	if report == nil {
		return err
	}
	return p.shared.Page(c, shared.Name, sharedPage{Name: shared.Name, Summary: summaryOf(&shared), Report: report})
}
