package archive_test

import (
	"os"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/shared/testkit"
)

// apart is a node with a folder of its own.
func (s *site) apart() (node *archive.Archive, dir string) {
	c := s.Config
	dir = s.t.TempDir()
	c.Files = objects.Folder(dir)
	return archive.New(c), dir
}

// lead has a node archive one click, an hour on. It returns the cursor from just before the click.
func (s *site) lead(node *archive.Archive, link uint64, ago time.Duration) string {
	s.now = s.now.Add(time.Hour)
	cursor := testkit.Get(node.End(s.t.Context()))(s.t)
	s.click(link, ago)
	s.count()
	testkit.OK(s.t, node.Write(s.t.Context()), node.Tidy(s.t.Context()))
	return cursor
}

// wantListed reads to the end, a click at a time.
func (s *site) wantListed(node *archive.Archive, selection scan.Selection, cursor string, clicks int, missed bool) {
	s.t.Helper()
	listed := 0
	told := false
	for more := true; more; {
		page := testkit.Get(node.List(s.t.Context(), selection, cursor, 1))(s.t)
		listed += len(page.Clicks)
		told = told || page.Missed
		cursor = page.Cursor
		more = page.More
	}
	if listed != clicks || told != missed {
		s.t.Errorf("listed %d clicks with missed=%t, want %d and %t", listed, told, clicks, missed)
	}
	if testkit.Get(node.List(s.t.Context(), selection, cursor, 1))(s.t).Missed {
		s.t.Error("a poll from the end has missed clicks")
	}
}

func TestAListSaysWhenItPassesClicksThatAnotherNodeKeeps(t *testing.T) {
	s := start(t)
	var all scan.Selection
	first := s.node()
	second, secondDir := s.apart()
	s.lead(first, 1, 0)
	s.wantListed(first, all, "", 1, false)
	s.wantListed(second, all, "", 0, true)

	beforeSecond := s.lead(second, 2, 0)
	s.wantListed(first, all, beforeSecond, 0, true)
	s.wantListed(second, all, beforeSecond, 1, false)

	s.lead(first, 3, 0)
	afterGap := s.lead(first, 4, 0)
	s.now = s.now.Add(2 * day)
	s.settle() // one file now spans the gap
	for _, node := range []*archive.Archive{first, s.node()} {
		s.wantListed(node, all, "", 3, true)
		s.wantListed(node, all, beforeSecond, 2, true)
		s.wantListed(node, all, afterGap, 1, false)
		s.wantListed(node, scan.Selection{From: time.UnixMilli(s.sent[2].Time)}, "", 2, false)
	}
	testkit.Equal(t, s.scan(all).Since.IsZero(), false)

	testkit.OK(t, os.CopyFS(s.dir, os.DirFS(secondDir)))
	s.wantListed(s.node(), all, "", 4, false)
	testkit.Equal(t, s.scan(all).Since.IsZero(), true)
}

func TestAListSaysWhenAnotherNodeKeepsOnlyLateClicks(t *testing.T) {
	s := start(t)
	first := s.node()
	second, _ := s.apart()
	s.lead(first, 1, 0)
	cursor := s.lead(second, 2, 3*day)
	s.wantListed(first, scan.Selection{}, cursor, 0, true)
	s.lead(first, 3, 0)
	s.wantListed(first, scan.Selection{}, cursor, 1, true)
}

func TestClicksThatAreNotYetCountedHideNoGap(t *testing.T) {
	s := start(t)
	other, _ := s.apart()
	s.click(1, 0)
	testkit.OK(t, other.Write(t.Context()))
	testkit.Equal(t, s.scan(scan.Selection{}).Since.IsZero(), false)
	s.count()
	s.click(2, 0)
	s.click(3, 0)
	testkit.Equal(t, s.scan(scan.Selection{}).Since.IsZero(), false)
	s.wantListed(s.node(), scan.Selection{}, "", 2, true)
}

func TestClicksThatExpiredAreMissedOnlyByACursorFromBefore(t *testing.T) {
	s := start(t)
	s.Retention = day
	cursor := s.lead(s.node(), 1, 0)
	s.now = s.now.Add(3 * day)
	s.lead(s.node(), 2, 0)
	s.wantListed(s.node(), scan.Selection{}, "", 1, false)
	s.wantListed(s.node(), scan.Selection{}, cursor, 1, true)
}
