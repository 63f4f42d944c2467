package search_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/testkit"
)

// library is a real database and its index, and a plain list of the same links.
type library struct {
	t      *testing.T
	db     *sqlite.Store
	index  *search.Index
	chance *rand.Rand
	links  []link.Link
}

func newLibrary(t *testing.T, dir string) *library {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "edgehop.db"))
	testkit.OK(t, err)
	l := &library{t: t, db: db, index: search.New(db, dir), chance: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(func() { testkit.OK(t, l.index.Close()); testkit.OK(t, db.Close()) })
	return l
}

func (l *library) pick(from ...string) string { return from[l.chance.IntN(len(from))] }

func (l *library) reword(changed *link.Link) {
	changed.Destination = fmt.Sprintf("https://%s.example/%s?n=%d", l.pick("shop", "blog", "docs"), strings.Repeat("x", l.chance.IntN(200)), l.chance.IntN(5000))
	changed.Title, changed.Tags = l.pick("", "Spring sale", "Überblick", "菜单", "100% _real_"), strings.Fields(l.pick("", "mail", "Mail print"))
	if changed.DeletedAt = (time.Time{}); l.chance.IntN(5) == 0 {
		changed.DeletedAt = time.UnixMilli(1).UTC()
	}
}

// grow adds some links, and edits as many.
func (l *library) grow(n int) {
	testkit.OK(l.t, l.db.Write(l.t.Context(), func(tx store.Tx) error {
		for range n {
			id := uint64(len(l.links))
			link := link.Link{ID: id, Code: fmt.Sprintf("Code%d", id), Owner: store.Account(1 + l.chance.IntN(12)), Domain: l.pick("", "a.example")}
			l.reword(&link)
			testkit.OK(l.t, tx.Insert(&link, ""))
			l.links = append(l.links, link)
			edited := &l.links[l.chance.IntN(len(l.links))]
			l.reword(edited)
			testkit.OK(l.t, tx.Update(edited))
		}
		return nil
	}))
}

// expect is what a search means, said the slow way.
func (l *library) expect(text string, page store.Page) (ids []uint64) {
	for _, link := range l.links {
		whole := strings.ToLower(link.Code + " " + link.Destination + " " + link.Title + " " + strings.Join(link.Tags, "\n") + " " + link.Domain)
		if !slices.ContainsFunc(strings.Fields(strings.ToLower(text)), func(word string) bool { return !strings.Contains(whole, word) }) &&
			(page.IncludeDeleted || link.DeletedAt.IsZero()) && page.Owners.Has(link.Owner) &&
			(page.Tag == "" || link.HasTag(page.Tag)) && (page.Domain == nil || *page.Domain == link.Domain) {
			ids = append(ids, link.ID)
		}
	}
	if !page.Oldest {
		slices.Reverse(ids)
	}
	return ids
}

// check pages through a search.
func (l *library) check(text string, page store.Page) (matches int) {
	l.t.Helper()
	terms, err := search.NewTerms(text, page)
	testkit.OK(l.t, err)
	var got []uint64
	for page.Before, page.Limit = math.MaxUint64, 1+l.chance.IntN(150); ; {
		found, err := l.index.Find(l.t.Context(), terms, page)
		testkit.OK(l.t, err)
		for _, link := range found {
			got, page.Before, page.From = append(got, link.ID), link.ID, link.ID+1
		}
		if len(found) < page.Limit {
			break
		}
	}
	if want := l.expect(text, page); !slices.Equal(got, want) {
		l.t.Errorf("%q with %+v: got %v, want %v", text, page, got, want)
	}
	return len(got)
}

func TestASearchFindsExactlyWhatReadingEveryLinkWould(t *testing.T) {
	dir := t.TempDir()
	l, matches := newLibrary(t, dir), 0
	for round := range 3 {
		l.grow(300)
		if round == 2 { // the log no longer reaches back to the index
			_, err := l.db.Trim(t.Context(), 1500, 1500)
			testkit.OK(t, err)
		}
		for _, text := range []string{"CODE12", "shop", "SALE spring", "überb", "菜", "%", "_r", "n=42", "x", "print blog", "nowhere", "salespring", "ode0"} {
			page := store.Page{Oldest: l.chance.IntN(2) == 0, IncludeDeleted: l.chance.IntN(2) == 0}
			matches += l.check(text, page)
			page.Owners = []store.Owners{nil, {1}, {2, 3}, {3, 1}}[l.chance.IntN(4)]
			page.Tag = l.pick("", "MAIL", "mai")
			page.Domain = []*string{nil, new(""), new("a.example")}[l.chance.IntN(3)]
			matches += l.check(text, page)
		}
	}
	if files, _ := os.ReadDir(dir); matches < 1000 || len(files) > 0 {
		t.Errorf("there were %d matches in all, and these files: %v", matches, files)
	}
}

func TestASearchWithNoTermsFindsEveryLink(t *testing.T) {
	l := newLibrary(t, t.TempDir())
	l.grow(100)
	l.check("", store.Page{IncludeDeleted: true})
}

func TestASearchHasLimits(t *testing.T) {
	for _, text := range []string{strings.Repeat("a ", 21), strings.Repeat("a", 2001), "\x012\x01", "\xff"} {
		if _, err := search.NewTerms(text, store.Page{}); err == nil {
			t.Errorf("%.40q was taken", text)
		}
	}
}
