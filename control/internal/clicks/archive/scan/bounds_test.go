package scan

import (
	"bytes"
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/shared/testkit"
)

func encode(rows int, row func(i int) table.Row) []byte {
	var file bytes.Buffer
	w := table.NewWriter(&file)
	for i := range rows {
		testkit.Must(0, w.Write(new(row(i))))
	}
	testkit.Must(w.Close())
	return file.Bytes()
}

func sourceOf(file []byte) Source {
	return Source{Name: "file", Open: func() (*table.File, error) { return table.Open(bytes.NewReader(file), int64(len(file))) }}
}

func TestMoreVisitorsThanFitInMemoryAreCountedExactly(t *testing.T) {
	t.Parallel()
	file := encode(9000, func(i int) table.Row { return table.Row{Time: int64(i), Visitor: int64(i%5000+1) * 6} })
	c := NewCounter(Query{})
	c.visitors.mostSlots = leastVisitorSlots
	testkit.OK(t, c.AddDay(t.Context(), 0, []Source{sourceOf(file)}))
	testkit.Equal(t, c.Result().Visitors, 5000)
}

func TestAFloodOfNamesIsBoundedAndLeavesTheStrongestExact(t *testing.T) {
	t.Parallel()
	const clicks = MaxNames * 3 / 2
	file := encode(clicks, func(i int) table.Row {
		if i%10 == 0 {
			return table.Row{UTMSource: "newsletter"}
		}
		return table.Row{UTMSource: "made up by a visitor, and never the same twice: " + strconv.Itoa(i)}
	})
	source := sourceOf(file)
	if testkit.Get(source.Open())(t).Groups() < 2 {
		t.Error("one dictionary holds them all")
	}
	c := NewCounter(Query{})
	testkit.OK(t, c.AddDay(t.Context(), 0, []Source{source}))
	sums := c.Result()
	if names := sums.By[UTMSource]; len(names) > MaxNames || names["newsletter"] != clicks/10 || sums.People != clicks {
		t.Errorf("there are %d names, and the strongest has %d of %d clicks", len(names), names["newsletter"], sums.People)
	}
}

func TestLinksAreSummedExactlyInAnyOrder(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 0))
	sums := linkSums{limit: mostLinks}
	want := map[uint64]rollup.Counts{}
	links := make([]int64, 1000)
	bots := make([]bool, len(links))
	rows := make([]uint16, len(links))
	for page := range 60 {
		for i := range links {
			links[i] = random.Int64N(1 + random.Int64N(20_000))
			rows[i] = uint16(i)
		}
		if page%3 > 0 {
			slices.Sort(links)
		}
		for _, link := range links {
			want[uint64(link)] = rollup.Counts{People: want[uint64(link)].People + 1}
		}
		sums.addRows(links, bots, rows)
	}
	testkit.Equal(t, maps.Equal(sums.strongest(len(want)), want), true)

	ranked := slices.SortedFunc(maps.Keys(want), func(a, b uint64) int { return cmp.Or(cmp.Compare(want[b].People, want[a].People), cmp.Compare(b, a)) })
	for _, link := range ranked[3000:] {
		delete(want, link)
	}
	testkit.Equal(t, maps.Equal(sums.strongest(3000), want), true)
}

// A file with any one byte changed gives an error or an answer, and never a panic.
func FuzzDamagedFile(f *testing.F) {
	file := encode(50, func(i int) table.Row {
		return table.Row{Time: int64(i), LinkID: int64(i / 5), Code: "menu", City: strconv.Itoa(i % 7), Visitor: int64(i), Delay: 5}
	})
	for at := 0; at < len(file); at += 23 {
		f.Add(uint16(at), byte(at)|1)
	}
	f.Fuzz(func(t *testing.T, at uint16, change byte) {
		damaged := slices.Clone(file)
		damaged[int(at)%len(file)] ^= change
		selection := Selection{Links: []uint64{1, 2}}
		countErr := NewCounter(Query{Selection: selection}).AddDay(t.Context(), 0, []Source{sourceOf(damaged)})
		finder := NewFinder(NewSieve(selection), Place{}, Place{Delivery: 100}, 10)
		_, findErr := finder.AddFile(t.Context(), sourceOf(damaged))
		_, rowsErr := finder.Rows()
		if change == 0 {
			testkit.OK(t, countErr, findErr, rowsErr)
		}
	})
}
