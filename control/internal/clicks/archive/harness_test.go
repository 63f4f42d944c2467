package archive_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox/inboxtest"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

const day = 24 * time.Hour

// site is an archive with a clock that the test moves.
type site struct {
	archive.Config
	t       *testing.T
	in      *inboxtest.Inbox
	counter *stats.Counter
	dir     string
	now     time.Time
	// sent has every click, in the order in which they must be listed.
	sent []click.Click
}

func start(t *testing.T) *site {
	t.Parallel()
	return open(t)
}

func open(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir(), now: time.Date(2030, time.January, 1, 9, 30, 0, 0, time.UTC)}
	s.in = inboxtest.New(t, func() time.Time { return s.now })
	s.Config = archive.Config{Store: s.in.Store, Inbox: s.in.Inbox, Files: objects.Folder(s.dir), Now: s.in.Now, Log: s.in.Log}
	db := testkit.Get(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "edgehop.db")))(t)
	t.Cleanup(func() { testkit.OK(t, db.Close()) })
	s.counter = stats.NewCounter(stats.CounterConfig{Store: s.Store, Documents: db, Inbox: s.Inbox, Now: s.Now})
	return s
}

// node is a process that has just started.
func (s *site) node() *archive.Archive { return archive.New(s.Config) }

// deliver sends one batch.
func (s *site) deliver(clicks ...click.Click) {
	s.in.Deliver(clicks...)
	slices.SortStableFunc(clicks, func(a, b click.Click) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Link, b.Link)) })
	s.sent = append(s.sent, clicks...)
}

func (s *site) click(link uint64, ago time.Duration) {
	s.deliver(click.Click{Time: s.now.Add(-ago).UnixMilli(), Link: link})
}

// count lets the inbox forget what is archived.
func (s *site) count() { testkit.Get(s.counter.Step(s.t.Context()))(s.t) }

// settle does all of a leader's work.
func (s *site) settle() {
	s.t.Helper()
	s.count()
	leader := s.node()
	testkit.OK(s.t, leader.Write(s.t.Context()), leader.Tidy(s.t.Context()))
}

func (s *site) scan(selection scan.Selection) *scan.Result {
	s.t.Helper()
	return testkit.Get(s.node().Scan(s.t.Context(), scan.Query{Selection: selection}))(s.t)
}

// list reads pages to the end, and returns the last cursor.
func (s *site) list(selection scan.Selection, cursor string, limit int) (clicks []click.Click, last string) {
	s.t.Helper()
	node := s.node()
	for {
		page := testkit.Get(node.List(s.t.Context(), selection, cursor, limit))(s.t)
		clicks = append(clicks, clicksOf(page)...)
		cursor = page.Cursor
		if !page.More {
			return clicks, cursor
		}
	}
}

func clicksOf(page *archive.Page) (clicks []click.Click) {
	for i := range page.Clicks {
		clicks = append(clicks, page.Clicks[i].Click)
	}
	return clicks
}

// wantLinks checks the link of every click, by a list and by a report.
func (s *site) wantLinks(want ...uint64) {
	s.t.Helper()
	var got []uint64
	clicks, _ := s.list(scan.Selection{}, "", 1)
	for i := range clicks {
		got = append(got, clicks[i].Link)
	}
	testkit.Alike(s.t, got, want)
	sums := s.scan(scan.Selection{})
	testkit.Equal(s.t, int(sums.People+sums.Bots), len(want))
}

func (s *site) files() []string {
	return testkit.Get(filepath.Glob(filepath.Join(s.dir, "*", "*", "*.parquet")))(s.t)
}

// rows reads a file as another program would.
func (s *site) rows(file string) []table.Row {
	return testkit.Get(parquet.ReadFile[table.Row](file))(s.t)
}

// interrupted calls a function before each use of the files. Its error is that use's.
type interrupted struct {
	objects.Store
	before func() error
}

func (f interrupted) List(ctx context.Context, from, to string) ([]string, error) {
	if err := f.before(); err != nil {
		return nil, err
	}
	return f.Store.List(ctx, from, to)
}

func (f interrupted) Open(ctx context.Context, name string) (*os.File, error) {
	if err := f.before(); err != nil {
		return nil, err
	}
	return f.Store.Open(ctx, name)
}

// Put is also interrupted once it is done.
func (f interrupted) Put(ctx context.Context, name string, scratch *os.File) error {
	if err := f.before(); err != nil {
		objects.Discard(scratch)
		return err
	}
	if err := f.Store.Put(ctx, name, scratch); err != nil {
		return err
	}
	return f.before()
}

func (f interrupted) Delete(ctx context.Context, name string) error {
	if err := f.before(); err != nil {
		return err
	}
	return f.Store.Delete(ctx, name)
}

// nodeWith is a node that calls a function before each use of the files.
func (s *site) nodeWith(before func() error) *archive.Archive {
	c := s.Config
	c.Files = interrupted{s.Files, before}
	return archive.New(c)
}
