package archive_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

var errCrash = errors.New("the node has crashed")

// turmoil is a site whose leaders crash, and are replaced while they still work, at any use of the files.
type turmoil struct {
	*site
	random *rand.Rand
	// quiet says that a node is already at work in the middle of another's.
	quiet bool
}

// follower polls the list of clicks.
type follower struct {
	selection scan.Selection
	wants     func(click.Click) bool
	node      *archive.Archive
	cursor    string
	got       []click.Click
}

func TestEveryClickCountsAndIsListedOnceThroughCrashesAndChangesOfLeader(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &turmoil{site: start(t), random: rand.New(rand.NewPCG(seed, 0))}
			followers := []*follower{
				{wants: func(click.Click) bool { return true }, node: s.nodeWith(s.meanwhile)},
				{
					selection: scan.Selection{Links: []uint64{3, 1}, Filters: map[scan.Dimension][]string{scan.Country: {"pt"}}},
					wants:     func(c click.Click) bool { return c.Link%2 == 1 && c.Country == "PT" }, node: s.nodeWith(s.meanwhile),
				},
			}
			for range 40 {
				s.arrive()
				s.arrive()
				s.lead(s.meanwhile)
				f := followers[s.random.IntN(len(followers))]
				s.poll(f)
				s.report(f)
			}
			s.wantBackupWhole()
			s.now = s.now.Add(2 * day)
			s.settle()
			for _, f := range followers {
				rest, _ := s.list(f.selection, f.cursor, 50)
				testkit.Equal(t, append(f.got, rest...), s.wantedBy(f))
			}
			s.wantCompacted()
		})
	}
}

// arrive delivers a batch, which may come in the millisecond of the last, be days late, and have clicks that are exactly alike.
func (s *turmoil) arrive() {
	s.now = s.now.Add([]time.Duration{0, time.Second, time.Hour}[s.random.IntN(3)])
	clicks := make([]click.Click, 1+s.random.IntN(6))
	for i := range clicks {
		ago := []time.Duration{0, 0, 0, time.Second, 30 * time.Hour}[s.random.IntN(5)]
		clicks[i] = click.Click{
			Time: s.now.Add(-ago).UnixMilli(), Link: s.random.Uint64N(4), Visitor: s.random.Uint64N(20),
			Country: []string{"PT", "DE"}[s.random.IntN(2)], Agent: click.Agent{Bot: s.random.IntN(8) == 0},
		}
	}
	s.deliver(clicks...)
}

// lead does some of a leader's work. One in two crashes part way.
func (s *turmoil) lead(before func() error) {
	uses := s.random.IntN(10) + 1000*s.random.IntN(2)
	leader := s.nodeWith(func() error {
		uses--
		if uses < 0 {
			return errCrash
		}
		return before()
	})
	err := leader.Write(s.t.Context())
	if err == nil && s.random.IntN(2) == 0 {
		s.count()
		uses += s.random.IntN(12)
		err = leader.Tidy(s.t.Context())
	}
	if !errors.Is(err, errCrash) {
		testkit.OK(s.t, err)
	}
}

// meanwhile sometimes has a batch arrive, and another node lead, in the middle of what a node is doing.
func (s *turmoil) meanwhile() error {
	if !s.quiet && s.random.IntN(12) == 0 {
		s.quiet = true
		s.arrive()
		s.lead(s.meanwhile)
		s.quiet = false
	}
	return nil
}

func (s *turmoil) wantedBy(f *follower) []click.Click {
	return slices.DeleteFunc(slices.Clone(s.sent), func(c click.Click) bool { return !f.wants(c) })
}

func (s *turmoil) poll(f *follower) {
	arrived := len(s.wantedBy(f))
	page := testkit.Get(f.node.List(s.t.Context(), f.selection, f.cursor, 1+s.random.IntN(30)))(s.t)
	f.got = append(f.got, clicksOf(page)...)
	f.cursor = page.Cursor
	if !page.More && len(f.got) < arrived {
		s.t.Fatalf("the list ends after %d of %d clicks", len(f.got), arrived)
	}
}

// report asks about the clicks that are older than any which can arrive meanwhile, and then about all, with no arrivals.
func (s *turmoil) report(f *follower) {
	older := f.selection
	older.To = s.now.Add(-31 * time.Hour)
	s.wantSums(f, older)
	s.quiet = true
	s.wantSums(f, f.selection)
	s.quiet = false
}

func (s *turmoil) wantSums(f *follower, selection scan.Selection) {
	var want rollup.Counts
	visitors := map[[2]uint64]bool{}
	for _, c := range s.wantedBy(f) {
		if !selection.To.IsZero() && c.Time >= selection.To.UnixMilli() {
			continue
		}
		want.Add(rollup.One(&c))
		if !c.Bot && c.Visitor != 0 {
			visitors[[2]uint64{uint64(c.Time / day.Milliseconds()), c.Visitor}] = true
		}
	}
	got := testkit.Get(f.node.Scan(s.t.Context(), scan.Query{Selection: selection}))(s.t)
	if got.Counts != want || int(got.Visitors) != len(visitors) || !got.Since.IsZero() {
		s.t.Fatalf("got %v and %d visitors since %v, want %v and %d", got.Counts, got.Visitors, got.Since, want, len(visitors))
	}
}

// wantBackupWhole restores an export into another site, which must list the clicks that had arrived as this one does.
func (s *turmoil) wantBackupWhole() {
	s.arrive()
	arrived := slices.Clone(s.sent)
	restored := open(s.t)
	testkit.OK(s.t, s.nodeWith(s.meanwhile).Export(s.t.Context(), func(name string, _ int64, content io.Reader) error {
		data, err := io.ReadAll(content)
		path := filepath.Join(restored.dir, name)
		return errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	}))
	listed, _ := restored.list(scan.Selection{}, "", 100)
	testkit.Equal(s.t, listed[:min(len(listed), len(arrived))], arrived)
}

// wantCompacted checks what another program would find: a sorted file for each day, and each click once.
func (s *turmoil) wantCompacted() {
	clicks := 0
	for _, file := range s.files() {
		rows := s.rows(file)
		clicks += len(rows)
		if !slices.IsSortedFunc(rows, func(a, b table.Row) int { return table.Compare(&a, &b) }) {
			s.t.Errorf("%s is not sorted", file)
		}
	}
	testkit.Equal(s.t, clicks, len(s.sent))
	testkit.Equal(s.t, len(s.files()), len(testkit.Get(os.ReadDir(s.dir))(s.t)))
}
