package stats_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

func (s *site) hand(link uint64, from, to store.Account) {
	s.t.Helper()
	testkit.OK(s.t, s.links.Write(s.t.Context(), func(tx store.Tx) error { return store.NoteHandover(tx, link, from, to) }))
}

func (s *site) settle() {
	s.t.Helper()
	for more := true; more; {
		more = testkit.Get(s.step(s.Store))(s.t)
	}
}

func (s *site) hasGroup(owner store.Account) bool {
	return len(testkit.Get(s.Groups(s.t.Context(), store.Owners{owner}))(s.t)) > 0
}

// Links change hands at random, also before the last move is done, and PoPs name any owner that a link has had.
func TestAnOwnersSumsAreThoseOfTheLinksThatTheyHaveNow(t *testing.T) {
	t.Parallel()
	s := start(t, day(2024, 3, 22))
	random := rand.New(rand.NewPCG(1, 2))
	owners := [][]store.Account{{2}, {2}, {3}, {store.Admin}, {4}}
	var all []click.Click
	deliver := func(n int) {
		var clicks []click.Click
		for range n {
			link := random.IntN(len(owners))
			c := click.Click{
				Link: uint64(link), Time: s.Now().Add(-time.Duration(1+random.IntN(9*24*60)) * time.Minute).UnixMilli(),
				Agent: click.Agent{Bot: random.IntN(9) == 0}, Country: []string{"PT", "JP", "DE"}[random.IntN(3)],
			}
			if claimed := owners[link][random.IntN(len(owners[link]))]; claimed != store.Admin {
				c.Owner = uint64(claimed)
			}
			clicks = append(clicks, c)
		}
		all = append(all, clicks...)
		s.count(clicks...)
	}
	deliver(30) // which leaves days that are first clicked after a move
	for round := range 12 {
		for range 1 + round%3 {
			link := random.IntN(len(owners))
			to := store.Account(1 + random.IntN(4))
			s.hand(uint64(link), owners[link][len(owners[link])-1], to)
			owners[link] = append(owners[link], to)
		}
		deliver(3 * round * round)
	}
	s.settle()

	for owner := store.Account(2); owner <= 4; owner++ {
		q := stats.Query{From: "2024-03-14", Zone: "Asia/Kolkata"}
		from, _, _ := q.Bounds(s.Now())
		want := tally{}
		leaders := map[uint64]uint64{}
		for _, c := range all {
			at := time.UnixMilli(c.Time).In(time.FixedZone("", 5*3600+1800))
			if had := owners[c.Link]; had[len(had)-1] != owner || at.Before(from) {
				continue
			}
			want.add(rollup.One(&c), "all", at.Format(time.DateOnly))
			if !c.Bot {
				want.add(rollup.One(&c), c.Country)
				leaders[c.Link]++
			}
		}
		got := s.report(rollup.LinksOf(uint64(owner)), q)
		testkit.Alike(t, tallyOf(got), want)
		testkit.Alike(t, got.Leaders, leaders)
		testkit.Alike(t, s.hasGroup(owner), true)
	}
}

func TestNoGroupIsOfferedUntilALongHistoryHasAllMoved(t *testing.T) {
	t.Parallel()
	const quarters = 15 * rollup.Slots
	s := start(t, day(2024, 3, 22))
	var clicks []click.Click
	for i := range quarters {
		clicks = append(clicks, click.Click{Link: 7, Owner: 2, Time: s.Now().Add(-time.Duration(i+1) * 15 * time.Minute).UnixMilli()})
	}
	s.count(clicks...)
	s.hand(7, 2, 3)
	testkit.Alike(t, testkit.Get(s.step(s.Store))(t), true)
	testkit.Alike(t, []bool{s.hasGroup(2), s.hasGroup(3), s.hasGroup(4)}, []bool{false, false, true})
	s.settle()
	always := testkit.Get(stats.Query{From: "20d"}.Window(s.Now()))(t).Span
	for owner, people := range map[store.Account]uint64{2: 0, 3: quarters} {
		testkit.Alike(t, s.hasGroup(owner), true)
		testkit.Alike(t, testkit.Get(s.Count(t.Context(), rollup.LinksOf(uint64(owner)), always))(t).People, people)
	}
	warm := testkit.Get(s.Store.Warm(t.Context(), 0, 0, 10))(t)
	testkit.Alike(t, len(warm), 1) // an owner's sum is no link for the hot set
}

func TestAFormerOwnerKeepsNoReferrerOfALinkThatHadTooManyToKeep(t *testing.T) {
	t.Parallel()
	s := start(t, day(2024, 3, 22))
	from := func(link uint64, referrer string) click.Click {
		return click.Click{Link: link, Owner: 2, Referrer: referrer, Time: s.Now().Add(-time.Hour).UnixMilli()}
	}
	clicks := slices.Repeat([]click.Click{from(1, "kept.example")}, 50)
	for i := range 5 * rollup.MaxReferrers {
		clicks = append(clicks, from(2, fmt.Sprint("site", i*7%250, ".example")))
	}
	s.count(clicks...)
	s.hand(2, 2, 3)
	s.settle()
	left := s.report(rollup.LinksOf(2), stats.Query{})
	testkit.Alike(t, left.People, 50)
	testkit.Alike(t, slices.Collect(maps.Keys(left.By[rollup.Referrer])), []string{"kept.example"})
	testkit.Alike(t, left.By[rollup.Referrer]["kept.example"] <= 50, true)
}
