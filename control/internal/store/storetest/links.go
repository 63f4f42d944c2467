package storetest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

func aLinkReadsBackWholeAfterARestart(s *suite) {
	plain := generated(0)
	full := named(1<<47, link.Alias, "구글/Donut")
	full.Owner = 7
	full.Title = "Café 🍩"
	full.RedirectStatus = 308
	full.ExpiresAt = hour(9)
	full.Destination += strings.Repeat("x", poplink.MaxDestination-len(full.Destination))
	s.insert(plain, full)
	s.restart()
	s.wantStored(plain, full)

	plain.Destination = "https://b.example/"
	plain.Title = "Edited"
	plain.RedirectStatus = 301
	plain.UpdatedAt = hour(1)
	plain.ExpiresAt = hour(2)
	plain.DeletedAt = hour(3)
	s.update(plain)
	s.restart()
	s.wantStored(plain, full)

	s.wantError("update of no link", s.write(func(tx store.Tx) error { return tx.Update(generated(5)) }), store.ErrNotFound)
	s.wantAbsent(generated(5))
}

func aNameIsTakenExactlyAndForGood(s *suite) {
	holder := named(1, link.Alias, "pricing")
	s.insert(holder)
	s.delete(holder, hour(1))
	others := []*link.Link{named(3, link.Alias, "Pricing"), named(4, link.Alias, "prícing")}
	s.ok(s.write(func(tx store.Tx) error {
		for _, kind := range []link.Kind{link.Alias, link.Random, link.Generated} {
			s.wantError(fmt.Sprint("a second link, of kind ", kind), insert(tx, named(2, kind, holder.Code)), store.ErrTaken)
		}
		return errors.Join(insert(tx, others[0]), insert(tx, others[1]))
	}))
	s.wantStored(holder, others[0], others[1])
	s.wantAbsent(named(2, link.Alias, "PRICING"))
	equal(s, "changes in the log", len(s.events()), 4)
}

func onlyAliasesAreFoundByTheirFoldedForm(s *suite) {
	s.insert(named(1, link.Alias, "Promo"), named(2, link.Random, "secret"), named(3, link.Generated, "abcdefg"),
		named(4, link.Alias, "aB"), named(5, link.Alias, "Ab"), named(6, link.Alias, "AB"))
	equal(s, "one alias", must(s.AliasesByFold(s.t.Context(), "promo"))(s), []string{"Promo"})
	for folded, want := range map[string]int{"ab": 2, "secret": 0, "abcdefg": 0, "": 0} {
		equal(s, "aliases that fold to "+folded, len(must(s.AliasesByFold(s.t.Context(), folded))(s)), want)
	}
}

func linksByIDAreThoseThatExist(s *suite) {
	deleted := generated(1 << 47)
	s.insert(generated(0), generated(1), deleted)
	s.delete(deleted, hour(1))
	found := ids(must(s.LinksByID(s.t.Context(), []uint64{deleted.ID, 5, 0}))(s))
	slices.Sort(found)
	equal(s, "links", found, []uint64{0, deleted.ID})
	equal(s, "links for no IDs", must(s.LinksByID(s.t.Context(), nil))(s), nil)
}

func namesComeInPages(s *suite) {
	s.insert(named(1, link.Alias, "c"), generated(2), named(3, link.Random, "a"), named(4, link.Alias, "b"))
	for after, want := range map[string][]string{"": {"a", "b"}, "b": {"c"}, "c": nil} {
		equal(s, "names after "+after, must(s.Names(s.t.Context(), after, 2))(s), want)
	}
}

func linksComeInPagesNewestFirst(s *suite) {
	deleted := generated(20)
	oldest := generated(0)
	deleted.Owner = 2
	oldest.Owner = 2
	s.insert(generated(30), oldest, deleted, named(10, link.Alias, "promo"))
	s.delete(deleted, hour(1))
	const all = math.MaxUint64
	both := store.Owners{2, store.Admin, 3}
	for _, c := range []struct {
		page store.Page
		want []uint64
	}{
		{store.Page{Before: all, Limit: 2}, []uint64{30, 10}},
		{store.Page{Before: all, Limit: 2, IncludeDeleted: true}, []uint64{30, 20}},
		{store.Page{Before: 10, Limit: 2}, []uint64{0}},
		{store.Page{Before: 0, Limit: 2}, nil},
		{store.Page{Before: all, Limit: 1, Owners: store.Owners{2}}, []uint64{0}},
		{store.Page{Before: all, Limit: 2, Owners: store.Owners{2}, IncludeDeleted: true}, []uint64{20, 0}},
		{store.Page{Before: 30, Limit: 2, Owners: store.Owners{store.Admin}}, []uint64{10}},
		{store.Page{Before: all, Limit: 3, Owners: both, IncludeDeleted: true}, []uint64{30, 20, 10}},
		{store.Page{Oldest: true, Limit: 2, Owners: both}, []uint64{0, 10}},
	} {
		page := c.page
		want := c.want
		equal(s, fmt.Sprintf("%+v", page), ids(must(s.Newest(s.t.Context(), page))(s)), want)
		s.ok(s.write(func(tx store.Tx) error {
			found, err := tx.Newest(page)
			equal(s, fmt.Sprintf("%+v in a transaction", page), ids(found), want)
			return err
		}))
	}
}

func linksToADestinationAreTheOwnersUndeletedOnes(s *suite) {
	deleted := generated(3)
	movedAway := generated(4)
	foreign := generated(5)
	movedHere := generated(6)
	here := deleted.Destination
	elsewhere := "https://E.example/"
	foreign.Owner = 2
	movedHere.Destination = elsewhere
	s.insert(generated(1), generated(2), deleted, movedAway, foreign, movedHere)
	s.delete(deleted, hour(1))
	movedAway.Destination = elsewhere
	movedHere.Destination = here
	s.update(movedAway)
	s.update(movedHere)
	s.ok(s.write(func(tx store.Tx) error {
		found, err := tx.LinksTo(store.Admin, here, 2)
		equal(s, "the newest two", ids(found), []uint64{6, 2})
		return err
	}))
}

func aSweepBlanksTheLongDeadAndKeepsTheirCodes(s *suite) {
	expired := named(1, link.Alias, "sale")
	deleted := generated(2)
	live := generated(3)
	recent := generated(4)
	revived := generated(5)
	expired.Title = "Sale"
	expired.ExpiresAt = hour(1)
	recent.ExpiresAt = hour(5)
	revived.ExpiresAt = hour(1)
	s.insert(expired, deleted, live, recent, revived)
	s.delete(deleted, hour(2))
	revived.ExpiresAt = hour(9)
	s.update(revived)

	for _, want := range []int{1, 1, 0} {
		equal(s, "links swept", must(s.Sweep(s.t.Context(), hour(5), 1))(s), want)
	}
	expired.Destination = ""
	expired.Title = ""
	deleted.Destination = ""
	s.wantStored(expired, deleted, live, recent, revived)
	s.wantError("the swept alias", s.write(func(tx store.Tx) error { return insert(tx, named(6, link.Alias, "sale")) }), store.ErrTaken)
}

func aTakenDownLinkIsNeitherReusedNorSweptUntilItIsRestored(s *suite) {
	expired := generated(0)
	down := generated(1)
	born := generated(2)
	takedown := link.Takedown{At: hour(1), Reason: "Court order", Legal: true}
	expired.ExpiresAt = hour(1)
	down.ExpiresAt = hour(1)
	born.Takedown = takedown
	s.insert(expired, down, born)
	down.Takedown = takedown
	s.update(down)
	preview := store.Preview{Destination: down.Destination, FetchedAt: 1, FinalURL: "f", Title: "t", Description: "d", Image: "i", SiteName: "s", Failure: "e"}
	s.ok(s.write(func(tx store.Tx) error {
		found, err := tx.LinksTo(store.Admin, down.Destination, 3)
		equal(s, "links to reuse", ids(found), []uint64{expired.ID})
		return errors.Join(err, store.Previews.Put(tx, store.NumberKey(expired.ID), preview), store.Previews.Put(tx, store.NumberKey(down.ID), store.Preview{}), store.Previews.Put(tx, store.NumberKey(down.ID), preview))
	}))
	equal(s, "links swept", must(s.Sweep(s.t.Context(), hour(9), 10))(s), 1)
	s.wantStored(down, born)
	equal(s, "previews", must(store.Previews.Some(s.t.Context(), s, []string{"0", "1", "2"}))(s), map[string]store.Preview{"1": preview})

	down.Takedown = link.Takedown{}
	s.update(down)
	s.wantStored(down)
	equal(s, "links swept after the restore", must(s.Sweep(s.t.Context(), hour(9), 10))(s), 1)
}

func optionsAndVisitsReadBackAfterARestart(s *suite) {
	l := generated(1)
	plain := l.Settings
	l.Settings = link.Settings{
		Destination: l.Destination, RedirectStatus: l.RedirectStatus, ForwardPath: true, ForwardQuery: true, StartsAt: hour(1),
		Rules: []rules.Rule{{LongURL: "https://b.example/"}}, Fallback: "https://c.example/", CacheSeconds: 60, MaxVisits: 5, PasswordHash: "hash",
	}
	s.insert(l)
	l.Visits = 3
	s.ok(s.write(func(tx store.Tx) error { return tx.UpdateVisits(l) }))
	s.restart()
	s.wantStored(l)

	l.Settings = plain
	l.Visits = 4
	s.update(l)
	s.wantStored(l)
}

func linksAreCountedTogetherAndByOwner(s *suite) {
	kept := generated(1)
	deleted := generated(2)
	others := generated(3)
	kept.ImportedClicks = 1
	deleted.ImportedClicks = 20
	others.ImportedClicks = 300
	others.Owner = 2
	s.insert(kept, deleted, others)
	s.delete(deleted, hour(1))
	for owner, want := range map[store.Account]store.LinkCount{0: {Undeleted: 2, ImportedClicks: 321}, store.Admin: {Undeleted: 1, ImportedClicks: 21}, 9: {}} {
		equal(s, fmt.Sprint("the count of owner ", owner), must(s.CountLinks(s.t.Context(), owner))(s), want)
	}
}
