package stats_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/inbox/inboxtest"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// site counts and sums on real databases.
type site struct {
	*inboxtest.Inbox
	*stats.Service
	links *sqlite.Store
	t     *testing.T
}

func start(t *testing.T, now time.Time) *site {
	in := inboxtest.New(t, func() time.Time { return now })
	links := testkit.Get(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "edgehop.db")))(t)
	t.Cleanup(func() { testkit.OK(t, links.Close()) })
	return &site{Inbox: in, Service: stats.New(in.Store, links, in.Now), links: links, t: t}
}

func (s *site) step(db store.Clicks) (more bool, err error) {
	return stats.NewCounter(stats.CounterConfig{Store: db, Documents: s.links, Inbox: s.Inbox.Inbox, Now: s.Now}).Step(s.t.Context())
}

func (s *site) foldInto(db store.Clicks) error {
	_, err := s.step(db)
	return err
}

func (s *site) count(clicks ...click.Click) {
	s.t.Helper()
	s.Deliver(clicks...)
	testkit.OK(s.t, s.foldInto(s.Store))
}

// report sums a link or a group over at most the last ten days.
func (s *site) report(subject uint64, q stats.Query) *stats.Sums {
	s.t.Helper()
	w := testkit.Get(q.Window(s.Now()))(s.t).Since(rollup.QuarterAt(s.Now().AddDate(0, 0, -10).UnixMilli()))
	totals := testkit.Get(s.TotalsByID(s.t.Context(), []uint64{subject}))(s.t)
	return testkit.Get(s.Sum(s.t.Context(), totals, w))(s.t)
}

func day(year int, month time.Month, date int) time.Time {
	return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
}
