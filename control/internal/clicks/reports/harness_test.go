package reports_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

const day = 24 * time.Hour

// site has real use cases, databases and an archive. Its clock starts at 09:00 UTC on 2 March 2026.
type site struct {
	*planetest.Plane
	t *testing.T
}

func start(t *testing.T) *site {
	t.Parallel()
	return &site{Plane: planetest.New(t), t: t}
}

// reopen replaces the service with one whose configuration has been changed.
func (s *site) reopen(change func(*reports.Config)) {
	c := reports.Config{
		Stats: s.Stats, Archive: s.Archive, Store: s.DB, Catalog: s.Catalog, Links: s.Links, Domains: s.Domains, Accounts: s.Accounts, Now: s.Now, Log: s.Log,
	}
	change(&c)
	s.Reports = reports.New(c)
}

// loseArchive leaves the clicks so far in the rollups alone.
func (s *site) loseArchive() {
	testkit.OK(s.t, s.Archive.Write(s.t.Context()))
	empty := testkit.Get(objects.Open("", s.t.TempDir()))(s.t)
	s.Archive = archive.New(archive.Config{Store: s.Clicks.Store, Inbox: s.Clicks.Inbox, Files: empty, Now: s.Now, Log: s.Log})
	s.reopen(func(*reports.Config) {})
}

func (s *site) create(actor access.Actor, r links.Request) *link.Link {
	s.t.Helper()
	r.Destination = new("https://example.com/" + r.Alias)
	made := testkit.Get(s.Links.Create(s.t.Context(), actor, []links.Request{r}, ""))(s.t)[0]
	if made.Refusal != nil {
		s.t.Fatal(made.Refusal)
	}
	return made.Link
}

func (s *site) shorten(actor access.Actor, alias string, tags ...string) *link.Link {
	s.t.Helper()
	return s.create(actor, links.Request{Alias: alias, Patch: link.Patch{Tags: &tags}})
}

func (s *site) edit(l *link.Link, patch link.Patch) {
	s.t.Helper()
	testkit.Get(s.Links.Edit(s.t.Context(), s.Admin, links.RefOf(l), patch))(s.t)
}

// click delivers and counts one batch of clicks on a link. Those without a time are made now.
func (s *site) click(l *link.Link, clicks ...click.Click) {
	s.t.Helper()
	for i := range clicks {
		clicks[i].Link = l.ID
		clicks[i].Owner = l.Record().Owner
		if clicks[i].Time == 0 {
			clicks[i].Time = s.Now().UnixMilli()
		}
	}
	s.Clicks.DeliverOn(l.Key(), clicks...)
	s.count()
}

func (s *site) count() {
	s.t.Helper()
	counter := stats.NewCounter(stats.CounterConfig{Store: s.Clicks.Store, Documents: s.DB, Inbox: s.Clicks.Inbox, Now: s.Now})
	for more := true; more; {
		more = testkit.Get(counter.Step(s.t.Context()))(s.t)
	}
}

// query reads a report's parameters as they are written in a URL.
func query(parameters string) reports.Query {
	values := testkit.Must(url.ParseQuery(parameters))
	return reports.Query{
		Query:   stats.Query{From: values.Get("from"), To: values.Get("to"), Zone: values.Get("tz"), Top: 100},
		Filters: reports.FiltersIn(values), Detail: reports.Detail(values.Get("detail")),
	}
}

func (s *site) overview(actor access.Actor, parameters string) *reports.Report {
	s.t.Helper()
	return testkit.Get(s.Reports.Overview(s.t.Context(), actor, query(parameters)))(s.t)
}

func (s *site) wantRefused(actor access.Actor, parameters string, kind problem.Kind, says string) {
	s.t.Helper()
	_, err := s.Reports.Overview(s.t.Context(), actor, query(parameters))
	if refusal, ok := errors.AsType[*problem.Error](err); !ok || problem.KindOf(refusal) != kind || !strings.Contains(err.Error(), says) {
		s.t.Errorf("%.100s: got %v, want %s that says %q", parameters, err, kind, says)
	}
}

// listed returns the codes of all the clicks that an actor can list.
func (s *site) listed(actor access.Actor, parameters string) (codes []string) {
	s.t.Helper()
	asked := query(parameters)
	q := reports.ListQuery{From: asked.From, To: asked.To, Zone: asked.Zone, Filters: asked.Filters, Limit: reports.MaxPage}
	for {
		page := testkit.Get(s.Reports.Clicks(s.t.Context(), actor, q))(s.t)
		if len(page.Clicks) == 0 {
			return codes
		}
		for i := range page.Clicks {
			codes = append(codes, page.Clicks[i].ShortCode)
		}
		q.Cursor = page.Cursor
	}
}

// shares is a ranked list, by name.
type shares map[string]uint64

func sharesOf(r *reports.Report, d reports.Dimension) shares {
	found := shares{}
	for _, share := range r.Top[d] {
		found[share.Name] = share.Clicks
	}
	return found
}

func wantNote(t *testing.T, r *reports.Report, says string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), says) {
		t.Errorf("the notes are %q, want one that says %q", r.Notes, says)
	}
}
