package linkpages_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/property"
	"github.com/edgehop/edgehop/shared/testkit"
)

// awkward is text that a spreadsheet, a parser or a URL may take for something else.
func awkward() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"a", "B", "7", "007", "1E+05", "é", "e\u0301", "구", " ", "\u00a0", ",", ";", "|", `"`, "'", "=", "+", "-", "@", "[", "]", "/", ".", ":", "*", "$1", "&", "<", `\`, "%20", "#", "null", "Total", "x.io",
	})
	return rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(pieces, 1, 3).Draw(t, "pieces"), "") })
}

func drawURL(t *rapid.T) string {
	return rapid.SampledFrom([]string{"https://example.com/", "http://bücher.example/?", "HTTPS://Example.com:8443/#"}).Draw(t, "site") + awkward().Draw(t, "rest")
}

// sometimes returns nil two times in three.
func sometimes[T any](t *rapid.T, g *rapid.Generator[T]) *T {
	if rapid.IntRange(0, 2).Draw(t, "sometimes") != 1 {
		return nil
	}
	return new(g.Draw(t, "value"))
}

func drawRule(t *rapid.T) rules.Rule {
	r := rules.Rule{LongURL: drawURL(t), When: rapid.SampledFrom([]rules.When{
		{}, {Query: map[string]string{}}, {Countries: []string{"uk", "DE"}, Devices: []string{"iOS"}}, {Languages: []string{"pt_BR", "iw"}},
		{Query: map[string]string{awkward().Draw(t, "name"): awkward().Draw(t, "value")}}, {Until: time.Date(2040, time.May, 1, 2, 3, 4, 5678901, time.FixedZone("", 3600))},
	}).Draw(t, "when")}
	if rapid.Bool().Draw(t, "split") {
		r.Split = []rules.Variant{{LongURL: r.LongURL, Weight: rapid.IntRange(0, 9).Draw(t, "weight")}, {LongURL: drawURL(t), Weight: 1}}
		r.LongURL = ""
	}
	return r
}

// drawFromAPI may be refused, as may drawFromForm.
func (p *plane) drawFromAPI(t *rapid.T) {
	request := links.Request{Domain: rapid.SampledFrom([]string{"", "s.example", "t.co"}).Draw(t, "domain"), Patch: link.Patch{
		Destination: new(drawURL(t)), Title: sometimes(t, awkward()), Tags: sometimes(t, rapid.SliceOfN(awkward(), 0, 3)),
		RedirectStatus: sometimes(t, rapid.SampledFrom([]int{301, 307, 308})), ForwardQuery: sometimes(t, rapid.Bool()), ForwardPath: sometimes(t, rapid.Bool()),
		CacheSeconds: sometimes(t, rapid.IntRange(0, 86400)), MaxVisits: sometimes(t, rapid.IntRange(0, link.MaxVisits)),
		Rules: sometimes(t, rapid.SliceOfN(rapid.Custom(drawRule), 0, 2)),
	}}
	switch rapid.IntRange(0, 3).Draw(t, "code") {
	case 0, 1:
		request.Alias = awkward().Draw(t, "alias")
	case 2:
		request.Random = true
	}
	midnight := p.Now().Truncate(24 * time.Hour)
	if days := sometimes(t, rapid.IntRange(1, 4)); days != nil {
		request.ExpiresAt = link.SetTime(midnight.AddDate(0, 0, *days))
		request.Fallback = sometimes(t, rapid.Custom(drawURL))
	} else if days := sometimes(t, rapid.IntRange(1, 4)); days != nil {
		request.StartsAt = link.SetTime(midnight.AddDate(0, 0, *days))
	}
	actor := rapid.SampledFrom([]access.Actor{p.Admin, p.Member}).Draw(t, "actor")
	made := testkit.Must(p.Links.Create(p.t.Context(), actor, []links.Request{request}, ""))[0].Link
	if made != nil {
		p.endSome(made, rapid.IntRange(0, 9).Draw(t, "fate"))
	}
}

func (p *plane) endSome(l *link.Link, fate int) {
	switch fate {
	case 5:
		testkit.Must(p.Links.Delete(p.t.Context(), p.Admin, links.RefOf(l)))
	case 6, 7:
		testkit.Must(p.Links.TakeDown(p.t.Context(), p.Admin, links.RefOf(l), testkit.Must(p.Links.NewTakedown(p.Admin, "=Fraud", fate == 7))))
	}
}

func (p *plane) drawFromForm(t *rapid.T) {
	form := fields("url", strings.TrimPrefix(drawURL(t), "https://"))
	for _, name := range []string{"alias", "title", "tags", "utm_source", "forward-query"} {
		if text := sometimes(t, awkward()); text != nil {
			form.Set(name, *text)
		}
	}
	form["rule.0.url"] = []string{drawURL(t), drawURL(t)}
	form["rule.0.weight"] = []string{"50", "50"}
	form.Set("rule.0.query", rapid.SampledFrom([]string{"", "ref=*", "a=%C3%A9&b="}).Draw(t, "query"))
	p.member.Post("/links", form)
}

// emptyPlane is not parallel, as the seed of properties is the process's.
func emptyPlane(t *testing.T) (*plane, *transfer.Service) {
	p := &plane{Plane: planetest.New(t), t: t}
	p.mount(p.Site)
	p.member = p.As(p.Member)
	return p, testkit.Must(transfer.Open(transfer.Config{
		Catalog: p.Catalog, Links: p.Links, Domains: p.Domains, Accounts: p.Accounts, Stats: p.Stats, Now: p.Now, Dir: filepath.Join(t.TempDir(), "uploads"),
	}))
}

// records are what PoPs answer visitors from, by key.
func (p *plane) records() map[string]*poplink.Record {
	all := map[string]*poplink.Record{}
	for _, l := range testkit.Must(p.DB.Newest(p.t.Context(), store.Page{Oldest: true, Limit: 100_000, IncludeDeleted: true})) {
		r := l.WholeRecord()
		r.ID = 0
		r.Version = 0
		all[r.Key] = r
	}
	return all
}

func TestWhateverCanBeMadeIsHereAlreadyAndRedirectsAlikeElsewhere(t *testing.T) {
	const later = 50 * time.Hour
	from, files := emptyPlane(t)
	for _, host := range []string{"http://s.example", "t.co"} {
		testkit.Must(from.Domains.Add(t.Context(), from.Admin, host, domains.Settings{}))
	}
	from.shorten(from.member, "locked", "password", "sesame")
	from.endSome(from.shorten(from.member, "locked-and-gone", "password", "sesame"), 5)
	property.Check(t, func(rt *rapid.T) {
		from.drawFromAPI(rt)
		from.drawFromAPI(rt)
		from.drawFromForm(rt)
	})
	from.Advance(later)
	want := from.records()
	if len(want) < 200 {
		t.Fatalf("only %d links were made", len(want))
	}
	for _, format := range []formats.Format{formats.JSONLines, formats.CSV} {
		var file strings.Builder
		for _, actor := range []access.Actor{from.Member, from.Admin} {
			file.Reset()
			testkit.OK(t, files.Export(t.Context(), actor, catalog.Query{IncludeDeleted: true}, format, &file))
			again := testkit.Get(files.Import(t.Context(), actor, strings.NewReader(file.String()), transfer.Options{}))(t)
			testkit.Alike(t, again.Refusals, nil)
			testkit.Equal(t, again.Existing, again.Rows)
		}
		empty, elsewhere := emptyPlane(t)
		empty.Advance(later)
		testkit.Must(elsewhere.Import(t.Context(), empty.Admin, strings.NewReader(file.String()), transfer.Options{}))
		if format == formats.CSV {
			delete(want, "locked") // whose hash the file lacks
		}
		testkit.Alike(t, empty.records(), want)
	}
}
