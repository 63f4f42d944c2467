package e2e

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

// moveIn wants so many rows refused, and returns once the PoPs have the rest.
func (c *cluster) moveIn(file string, settings api.ImportSettings, refused int) *transfer.Summary {
	c.t.Helper()
	summary, err := c.api.Import(c.t.Context(), strings.NewReader(file), settings, func(api.ImportEvent) error { return nil })
	testkit.OK(c.t, err)
	if summary.Refused != refused {
		c.t.Fatalf("refused %+v, want %d", summary.Refusals, refused)
	}
	c.awaitSynced()
	return summary
}

// follow visits a short link, "host/code", as if its host's DNS led to the PoP.
func (p *pop) follow(shortLink string) *answer {
	p.t.Helper()
	host, path, _ := strings.Cut(shortLink, "/")
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, p.url+(&url.URL{Path: "/" + path}).EscapedPath(), nil)
	testkit.OK(p.t, err)
	request.Host = host
	response, err := newTransport().RoundTrip(request)
	testkit.OK(p.t, err)
	testkit.OK(p.t, response.Body.Close())
	return &answer{t: p.t, request: "GET " + shortLink, status: response.StatusCode, header: response.Header}
}

func TestImportedLinksAnswerAsTheyDidBefore(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis := c.pop("lis")
	c.moveIn("Bitlink,Custom Bitlink,Long URL,Status\nbit.ly/3abc,bit.ly/sale,"+lunch+",Active\nbit.ly/old,,"+lunch+",Deleted\ngo.example/sale,,"+dinner+",\n", api.ImportSettings{}, 0)
	lis.wantRedirect("3abc", lunch).wantHit()
	lis.wantRedirect("sale", lunch).wantHit()
	lis.follow("go.example/sale").wantRedirect(dinner)
	lis.wantGone("old")

	c.moveIn(`{"data": [{"address": "locked", "target": "`+lunch+`", "password": true}]}`, api.ImportSettings{}, 1)
	lis.wantStatus("locked", http.StatusNotFound)

	c.moveIn("keyword,url\naB,"+lunch+"\nAb,"+dinner, api.ImportSettings{}, 0)
	lis.wantRedirect("aB", lunch)
	lis.wantRedirect("Ab", dinner)
	lis.wantStatus("ab", http.StatusNotFound)

	c.moveIn(`{"links": [{"slug": "app", "url": "`+lunch+`", "apple": "`+dinner+`"}]}`, api.ImportSettings{}, 0)
	lis.wantRedirect("app", lunch)
	lis.request(http.MethodGet, "app", http.Header{"User-Agent": {"Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Version/17.0 Mobile/15E148 Safari/604.1"}}).wantRedirect(dinner)

	c.moveIn("c.example/a,"+lunch+",302,,,TRUE,TRUE\nc.example/a/b,"+dinner+",302,TRUE,,TRUE,TRUE\n", api.ImportSettings{Domain: "hop.example"}, 0)
	lis.wantRedirect("a", lunch)
	lis.wantRedirect("a/b/c?d=1", dinner+"/c?d=1")

	c.moveIn("/pdf/* "+lunch+"/:splat 302\n/pdf/ "+lunch+" 302\n/pdf "+lunch+" 302\n", api.ImportSettings{}, 0)
	lis.wantRedirect("pdf", lunch)
	lis.wantRedirect("pdf/", lunch)
	lis.wantRedirect("pdf/a/?b=1", lunch+"/a/?b=1")
}

func TestEveryLiveRowOfTheRealExportsRedirects(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("EDGEHOP_TESTDATA")
	if dir == "" {
		t.Skip("set EDGEHOP_TESTDATA to a folder with imports/*.csv")
	}
	c := startCluster(t, "lis")
	for name, f := range map[string]struct {
		short        []int
		long, status int
		host, domain string
	}{
		"bitly-older.csv": {short: []int{0, 1}, long: 4, status: http.StatusFound},
		"bitly-newer.csv": {short: []int{0, 1}, long: 4, status: http.StatusFound},
		"dub.csv":         {short: []int{0}, long: 1, status: http.StatusFound},
		"shlink.csv":      {short: []int{3}, long: 4, status: http.StatusFound},
		"yourls.csv":      {short: []int{0}, long: 1, status: http.StatusFound, host: "hop.example/"},
		"cloudflare.csv":  {short: []int{0}, long: 1, status: http.StatusMovedPermanently, domain: "old.example"},
	} {
		file, err := os.ReadFile(filepath.Join(dir, "imports", name))
		testkit.OK(t, err)
		summary, visited := c.moveIn(string(file), api.ImportSettings{Domain: f.domain}, 0), 0
		rows, err := csv.NewReader(strings.NewReader(string(file))).ReadAll()
		testkit.OK(t, err)
		for _, row := range rows {
			for _, column := range f.short {
				if row[column] == "" || !strings.HasPrefix(row[f.long], "http") {
					continue
				}
				shortLink := f.host + strings.TrimPrefix(row[column], "https://")
				if f.domain != "" {
					_, code, _ := strings.Cut(shortLink, "/")
					shortLink = f.domain + "/" + code
				}
				if visited++; slices.Contains(row, "Deleted") {
					c.pop("lis").follow(shortLink).wantStatus(http.StatusGone)
				} else {
					c.pop("lis").follow(shortLink).wantStatus(f.status).wantHeader("Location", asServed(t, row[f.long]))
				}
			}
		}
		if visited == 0 || visited != summary.Imported {
			t.Errorf("%s: imported %d links, and visited %d", name, summary.Imported, visited)
		}
	}
}

// asServed is a destination as typed if it is clean ASCII, and otherwise as a browser sends it.
func asServed(t *testing.T, typed string) string {
	if !strings.ContainsFunc(typed, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return typed
	}
	parsed, err := whatwg.Parse(typed)
	testkit.OK(t, err)
	return parsed.Href(false)
}

func TestAPasswordStillOpensItsLinkOnTheServerThatItMovedTo(t *testing.T) {
	t.Parallel()
	from, to := startCluster(t), startCluster(t, "lis")
	code := from.shortenWith(lunch, link.Patch{Password: new("sesame")})
	var file strings.Builder
	testkit.OK(t, from.api.Export(t.Context(), formats.JSONLines, &file))
	to.moveIn(file.String(), api.ImportSettings{}, 0)
	to.pop("lis").wantStatus(code, http.StatusOK).wantNotInBody(lunch)
	to.pop("lis").post(code, "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", "sesame").wantAdmitted(lunch)
}

// failingLater fails an export once it has read some pages.
type failingLater struct {
	store.Store
	read *atomic.Int64
}

func (s failingLater) Newest(ctx context.Context, page store.Page) ([]link.Link, error) {
	if !page.Oldest {
		return s.Store.Newest(ctx, page)
	}
	if s.read.Load() >= 2500 {
		return nil, errors.New("the disk has failed")
	}
	links, err := s.Store.Newest(ctx, page)
	s.read.Add(int64(len(links)))
	return links, err
}

func TestAnExportThatFailsPartWayIsAnErrorAndNotAShortFile(t *testing.T) {
	t.Parallel()
	c := startClusterWith(t, func(c *control.Config) {
		c.WrapStore = func(s store.Store) store.Store { return failingLater{s, new(atomic.Int64)} }
	})
	for range 3 {
		c.shortenMany(1000, lunch)
	}
	var file strings.Builder
	if err := c.api.Export(t.Context(), formats.CSV, &file); !errors.Is(err, io.ErrUnexpectedEOF) || file.Len() == 0 {
		t.Errorf("got %d bytes and %v, want some and an unexpected end", file.Len(), err)
	}
}
