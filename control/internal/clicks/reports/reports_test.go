package reports_test

import (
	"context"
	"encoding/csv"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/listing"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

func german() click.Click { return click.Click{Country: "DE", Visitor: 7} }

// wantSeen checks every way in which an actor can learn of clicks. They must all be German, and on links with the tag spring.
func (s *site) wantSeen(actor access.Actor, codes ...string) {
	s.t.Helper()
	for _, parameters := range []string{"", "detail=none", "tag=spring", "country=DE", "domain=sho.example", "q=example"} {
		r := s.overview(actor, parameters)
		var ranked []string
		for i := range r.Links {
			ranked = append(ranked, slices.Repeat([]string{r.Links[i].Link.Code}, int(r.Links[i].People))...)
		}
		slices.Sort(ranked)
		if listed := s.listed(actor, parameters); r.People != uint64(len(codes)) || !slices.Equal(ranked, codes) || !slices.Equal(listed, codes) {
			s.t.Errorf("with %q, %s sees %d clicks, on %q, and lists %q; want %q", parameters, actor.Name, r.People, ranked, listed, codes)
		}
	}
}

func TestMembersSeeTheClicksOfTheLinksThatTheyAndTheirTeamsHaveNow(t *testing.T) {
	s := start(t)
	ctx := t.Context()
	outsider := access.Actor{Profile: testkit.Must(s.Accounts.Add(ctx, s.Admin, "outsider", accounts.Settings{}))}
	testkit.Must(s.Accounts.AddTeam(ctx, s.Admin, "sales", nil))
	setMember := func(member bool) access.Actor {
		testkit.OK(t, s.Accounts.SetMember(ctx, s.Admin, "sales", "member", member))
		return access.Actor{Profile: s.Accounts.Profile(s.Member.ID)}
	}
	member := setMember(true)
	moving := s.shorten(outsider, "b", "spring")
	s.click(s.shorten(member, "a", "spring"), german())
	s.click(moving, german())
	s.click(s.shorten(s.Admin, "c", "spring"), german())
	s.wantSeen(member, "a")
	s.wantSeen(outsider, "b")

	s.edit(moving, link.Patch{Owner: new("sales")})
	s.wantSeen(member, "a", "b")
	s.wantSeen(outsider)
	s.click(moving, german()) // from a PoP that still names the former owner
	s.wantSeen(member, "a", "b", "b")
	s.wantSeen(outsider)
	testkit.Equal(t, s.overview(member, "owner=sales").People, 2)
	s.wantRefused(outsider, "owner=sales", problem.InvalidRequest, "no account or team")
	s.wantSeen(setMember(false), "a")
}

func TestTaggingAnOldLinkBringsItsClicksAlong(t *testing.T) {
	s := start(t)
	l := s.shorten(s.Admin, "old")
	s.click(l, german())
	s.wantRefused(s.Admin, "domain=absent.example", problem.UnknownDomain, "absent.example")
	testkit.Equal(t, s.overview(s.Admin, "tag=spring").People, 0)
	s.edit(l, link.Patch{Tags: &[]string{"Spring"}})
	s.wantSeen(s.Admin, "old")
}

func TestALinksReportHasClicksOnlyIfItsFiltersSelectTheLink(t *testing.T) {
	s := start(t)
	l := s.shorten(s.Member, "sale", "spring", "mail")
	s.click(l, german(), german(), click.Click{Country: "PT"})
	for parameters, want := range map[string]uint64{
		"": 3, "country=de": 2, "country=DE&country=PT": 3, "tag=spring&tag=mail": 3, "tag=spring&tag=print": 0, "tag=print": 0,
		"owner=member&owner=nobody": 3, "owner=admin": 0, "owner=admin&country=DE": 0, "q=sale": 3, "q=lunch": 0,
	} {
		if got := testkit.Get(s.Reports.Link(t.Context(), l, query(parameters)))(t); got.People != want {
			t.Errorf("%q has %d clicks, want %d", parameters, got.People, want)
		}
	}
}

func TestAReportSaysFromWhenItHasData(t *testing.T) {
	s := start(t)
	old := s.shorten(s.Admin, "old", "spring")
	s.click(old, german(), german())
	whole := s.Now().Add(15 * time.Minute)
	s.loseArchive()
	s.Advance(day)
	s.click(old, german())
	s.click(s.shorten(s.Admin, "new", "summer"), german())

	filtered := s.overview(s.Admin, "country=DE")
	testkit.Equal(t, filtered.People, 2)
	testkit.Equal(t, filtered.DataFrom, whole)
	wantNote(t, filtered, "from 2026-03-02 09:15 UTC")
	for parameters, want := range map[string]uint64{"": 4, "tag=spring": 3} {
		r := s.overview(s.Admin, parameters)
		testkit.Equal(t, sharesOf(r, reports.Country), shares{"DE": want})
		testkit.Equal(t, []time.Time{r.DataFrom, r.DetailFrom}, []time.Time{{}, whole})
		wantNote(t, r, "Unique visitors")
	}
	testkit.Equal(t, len(s.overview(s.Admin, "tag=summer&country=DE").Notes), 0)

	today := s.overview(s.Admin, "country=DE&from=24h")
	testkit.Equal(t, today.Previous, nil)
	today = s.overview(s.Admin, "country=DE&from=23h")
	testkit.Equal(t, today.Previous, nil)
	wantNote(t, today, "no comparison")
	testkit.Equal(t, s.overview(s.Admin, "tag=spring&from=23h").Previous.Counts, rollup.Counts{People: 2})
}

func TestWithoutAnArchiveOnlyFiltersOfClicksAreRefused(t *testing.T) {
	s := start(t)
	s.reopen(func(c *reports.Config) { c.NoArchive = true })
	s.click(s.shorten(s.Admin, "sale", "spring"), german())
	r := s.overview(s.Admin, "tag=spring")
	testkit.Equal(t, sharesOf(r, reports.Country), shares{"DE": 1})
	testkit.Equal(t, r.Visitors, nil)
	wantNote(t, r, "keeps no archive")
	s.wantRefused(s.Admin, "country=DE", problem.InvalidRequest, "--no-archive")
}

// refusing is an archive that will not be scanned.
type refusing struct {
	reports.Archive
	err error
}

func (a refusing) Scan(context.Context, scan.Query) (*scan.Result, error) { return nil, a.err }

func TestWhatTheArchiveRefusesIsExplainedOrAnsweredFromRollups(t *testing.T) {
	s := start(t)
	s.click(s.shorten(s.Admin, "sale", "spring"), german())
	for _, c := range []struct {
		err         error
		kind        problem.Kind
		says, notes string
	}{
		{archive.ErrTooMuch, problem.TooBroad, "shorten the range", "would take long"},
		{archive.ErrBusy, problem.Unavailable, "try again", "is busy"},
	} {
		s.reopen(func(config *reports.Config) { config.Archive = refusing{s.Archive, c.err} })
		s.wantRefused(s.Admin, "country=DE", c.kind, c.says)
		s.wantRefused(s.Admin, "detail=full", c.kind, c.says)
		for _, parameters := range []string{"", "tag=spring"} {
			r := s.overview(s.Admin, parameters)
			testkit.Equal(t, r.People, 1)
			wantNote(t, r, c.notes)
		}
	}
}

func TestAFilterThatNoClickCanMatchIsRefused(t *testing.T) {
	s := start(t)
	for parameters, says := range map[string]string{
		"country=Germany": "two letters", "device=phone": "mobile", "trigger=scan": "link or qr", "referrer=https://news.example/": "a host",
		"city=a%00b": "city", "city=" + strings.Repeat("x", 2001): "city", strings.Repeat("tag=a&", 21): "limit is 20", "owner=nobody": "nobody",
	} {
		s.wantRefused(s.Admin, parameters, problem.InvalidRequest, says)
	}
}

func TestVisitorsTextStaysTextInCSV(t *testing.T) {
	s := start(t)
	s.click(s.shorten(s.Admin, "sale", "@home"), click.Click{
		UTMSource: `=HYPERLINK("https://e.example")`, UTMMedium: "+1", UTMCampaign: `a,"b"`, Referrer: "-news.example", Visitor: 7,
	})
	var out strings.Builder
	testkit.OK(t, s.Reports.WriteCSV(&out, s.overview(s.Admin, "")))
	rows := map[string][]string{}
	for _, row := range testkit.Get(csv.NewReader(strings.NewReader(out.String())).ReadAll())(t) {
		rows[row[0]] = row[1:]
	}
	testkit.Equal(t, rows["total"], []string{"2026-03-02T09:00:00Z/2026-03-02T09:15:00Z", "1", "0", "1"})
	for dimension, want := range map[string]string{
		"utmSource": `'=HYPERLINK("https://e.example")`, "utmMedium": "'+1", "utmCampaign": `a,"b"`, "referrer": "'-news.example", "tag": "'@home",
		"link": "https://sho.example/sale", "day": "2026-03-02",
	} {
		testkit.Equal(t, rows[dimension][:2], []string{want, "1"})
	}
}

func TestACursorPassesNoClickThatComesLateOrOnANewLink(t *testing.T) {
	s := start(t)
	first := s.shorten(s.Member, "first")
	s.click(first, german())
	q := reports.ListQuery{Cursor: listing.Latest, Limit: 1}
	next := func() (codes []string) {
		page := testkit.Get(s.Reports.Clicks(t.Context(), s.Member, q))(t)
		q.Cursor = page.Cursor
		for i := range page.Clicks {
			codes = append(codes, page.Clicks[i].ShortCode)
		}
		return codes
	}
	testkit.Equal(t, next(), nil)
	s.click(s.shorten(s.Member, "second"), german())
	testkit.Equal(t, next(), []string{"second"})
	testkit.Equal(t, next(), nil)
	s.click(first, click.Click{Time: s.Now().Add(-3 * day).UnixMilli()})
	testkit.OK(t, s.Archive.Write(t.Context()))
	testkit.Equal(t, next(), []string{"first"})

	racing := &interrupted{Archive: s.Archive, meanwhile: func() { s.click(s.shorten(s.Member, "third"), german()) }}
	s.reopen(func(c *reports.Config) { c.Archive = racing })
	testkit.Equal(t, append(next(), next()...), []string{"third"})
}

// interrupted has something happen between the choice of links and the first read of their clicks.
type interrupted struct {
	reports.Archive
	once      sync.Once
	meanwhile func()
}

func (a *interrupted) List(ctx context.Context, s scan.Selection, cursor string, limit int) (*archive.Page, error) {
	a.once.Do(a.meanwhile)
	return a.Archive.List(ctx, s, cursor, limit)
}
