package storetest

import (
	"math"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

func on(domain string, l *link.Link) *link.Link {
	l.Domain = domain
	return l
}

func eachDomainHasItsOwnNames(s *suite) {
	here := named(1, link.Alias, "Promo")
	there := on("a.example", named(2, link.Alias, "Promo"))
	deep := on("a.example", named(3, link.Alias, "docs/start"))
	there.ImportedClicks = 1 << 40
	there.Tags = []string{"Spring", "mail"}
	s.insert(here, there, deep)
	s.wantStored(here, there, deep)
	s.wantError("the same again", s.write(func(tx store.Tx) error { return insert(tx, on("a.example", named(4, link.Alias, "Promo"))) }), store.ErrTaken)
	equal(s, "by fold", must(s.AliasesByFold(s.t.Context(), "/a.example/promo"))(s), []string{there.Key()})
	var all []string
	for after := ""; len(all) < 4; after = all[len(all)-1] {
		page := must(s.Names(s.t.Context(), after, 1))(s)
		all = append(all, page...)
		if len(page) == 0 {
			break
		}
	}
	equal(s, "names", all, []string{here.Key(), there.Key(), deep.Key()})
	var above, elsewhere error
	var name string
	s.ok(s.write(func(tx store.Tx) error {
		name, above = tx.NameWithPrefix("/a.example/docs/")
		_, elsewhere = tx.NameWithPrefix("docs/")
		return nil
	}))
	s.ok(above)
	equal(s, "beneath", name, deep.Key())
	s.wantError("beneath, on another domain", elsewhere, store.ErrNotFound)
}

func pagesAreFilteredByDomainTagAndOwnerInEitherOrder(s *suite) {
	links := []*link.Link{generated(0), on("a.example", generated(1)), on("a.example", generated(2)), generated(3), generated(4)}
	for i, tags := range [][]string{{"Spring"}, {"spring", "Mail"}, nil, {"SPRING", "mine"}, {"gone", "spring"}} {
		links[i].Tags = tags
		links[i].ImportedClicks = uint64(i * 7 % 5)
	}
	links[2].Owner = 2
	links[3].Owner = 2
	s.insert(links...)
	s.delete(links[4], hour(1))
	for what, c := range map[string]struct {
		page store.Page
		want []uint64
	}{
		"oldest":           {store.Page{Oldest: true}, []uint64{0, 1, 2, 3}},
		"oldest from":      {store.Page{Oldest: true, From: 3, IncludeDeleted: true}, []uint64{3, 4}},
		"a domain":         {store.Page{Domain: new("a.example")}, []uint64{2, 1}},
		"the default":      {store.Page{Domain: new("")}, []uint64{3, 0}},
		"a tag":            {store.Page{Tag: "sPring"}, []uint64{3, 1, 0}},
		"a tag, deleted":   {store.Page{Tag: "spring", IncludeDeleted: true, Oldest: true, From: 1}, []uint64{1, 3, 4}},
		"a tag and owner":  {store.Page{Tag: "spring", Owners: store.Owners{2}}, []uint64{3}},
		"a tag and domain": {store.Page{Tag: "spring", Domain: new("a.example")}, []uint64{1}},
	} {
		c.page.Before = math.MaxUint64
		c.page.Limit = 10
		equal(s, what, ids(must(s.Newest(s.t.Context(), c.page))(s)), c.want)
	}
	equal(s, "most imported", ids(must(s.MostImported(s.t.Context(), 0, 3))(s)), []uint64{2, 4, 1})
	equal(s, "an owner's most imported", ids(must(s.MostImported(s.t.Context(), 2, 3))(s)), []uint64{2, 3})

	equal(s, "tags", must(s.Tags(s.t.Context(), 0, 10))(s), []string{"Mail", "mine", "Spring"})
	equal(s, "two tags", must(s.Tags(s.t.Context(), 0, 2))(s), []string{"Mail", "mine"})
	equal(s, "an owner's tags", must(s.Tags(s.t.Context(), 2, 10))(s), []string{"mine", "SPRING"})
	links[3].Tags = []string{"other"}
	s.update(links[3])
	equal(s, "tags after an edit", must(s.Tags(s.t.Context(), 2, 10))(s), []string{"other"})
}
