package storetest

import (
	"math"
	"strings"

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

	equal(s, "tags", must(s.Tags(s.t.Context(), 0, "", 10))(s), []store.Tag{{Name: "Mail", Links: 1}, {Name: "mine", Links: 1}, {Name: "Spring", Links: 3}})
	equal(s, "two tags", s.tags(0, "", 2), []string{"Mail", "mine"})
	equal(s, "the tags after one", s.tags(0, "MAIL", 9), []string{"mine", "Spring"})
	equal(s, "an owner's tags", s.tags(2, "", 10), []string{"mine", "SPRING"})
	links[3].Tags = []string{"other"}
	s.update(links[3])
	equal(s, "tags after an edit", s.tags(2, "", 10), []string{"other"})
}

func (s *suite) tags(owner store.Account, after string, limit int) (names []string) {
	s.t.Helper()
	for _, tag := range must(s.Tags(s.t.Context(), owner, after, limit))(s) {
		names = append(names, tag.Name)
	}
	return names
}

func lookupsFollowEditsMovesAndSweeps(s *suite) {
	ctx := s.t.Context()
	set := link.Set{Owner: 2, Name: "site"}
	long := strings.Repeat("😀", link.MaxExternalID)
	links := []*link.Link{generated(0), generated(1), generated(2), generated(3)}
	for i, id := range []string{"a", "a", "A", long} {
		links[i].ExternalID = id
	}
	links[1].Owner = 2
	links[1].Set = set
	links[2].Set = set
	find := func(lookup link.Lookup, deleted bool, owners ...store.Account) []uint64 {
		return ids(must(s.Newest(ctx, store.Page{Before: math.MaxUint64, Limit: 9, Lookup: lookup, IncludeDeleted: deleted, Owners: owners}))(s))
	}
	s.ok(s.Write(ctx, func(tx store.Tx) error {
		for _, l := range links {
			if err := insert(tx, l); err != nil {
				return err
			}
		}
		found, err := tx.Newest(store.Page{Before: math.MaxUint64, Limit: 9, Lookup: link.ByExternalID(long)})
		equal(s, "within the transaction", ids(found), []uint64{3})
		return err
	}))
	s.restart()
	equal(s, "an external ID", find(link.ByExternalID("a"), false), []uint64{1, 0})
	equal(s, "one owner's", find(link.ByExternalID("a"), false, 2), []uint64{1})
	equal(s, "a set", find(link.BySet(set), false), []uint64{2, 1})
	equal(s, "another owner's set", find(link.BySet(link.Set{Owner: 3, Name: "site"}), false), nil)

	links[0].Owner = 3
	links[0].ExternalID = "b"
	s.update(links[0])
	equal(s, "the new ID and owner", find(link.ByExternalID("b"), false, 3), []uint64{0})
	s.delete(links[1], hour(1))
	equal(s, "after an edit and a delete", find(link.ByExternalID("a"), false), nil)
	equal(s, "with the deleted", find(link.ByExternalID("a"), true), []uint64{1})
	must(s.Sweep(ctx, hour(2), 9))(s)
	equal(s, "after a sweep", find(link.ByExternalID("a"), true), nil)
	equal(s, "the set after a sweep", find(link.BySet(set), true), []uint64{2})
}
