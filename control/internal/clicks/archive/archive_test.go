package archive_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox/inboxtest"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// wholeClick has every field that is archived.
func wholeClick(at time.Time) click.Click {
	return click.Click{
		Time: at.UnixMilli(), Link: 7, Agent: click.Agent{Device: "mobile", OS: "iOS", Browser: "Safari", App: "Instagram"},
		Referrer: "news.example", Country: "PT", Region: "Norte", City: "Porto", Destination: "https://example.com/b",
		UTMSource: "poster", UTMMedium: "print", UTMCampaign: "Verão", QR: true, Visitor: 1<<48 - 1,
	}
}

func TestAClickReadsBackWholeFromTheInboxAndFromAFile(t *testing.T) {
	s := start(t)
	c := wholeClick(s.now)
	s.in.DeliverOn("/brand.example/menu", c)
	first := testkit.Get(s.node().List(t.Context(), scan.Selection{}, "", 10))(t)
	testkit.Equal(t, first.Clicks, []archive.Click{{Click: c, Domain: "brand.example", Code: "menu", PoP: inboxtest.PoP, ID: first.Clicks[0].ID}})
	s.settle()
	testkit.Equal(t, testkit.Get(s.node().List(t.Context(), scan.Selection{}, "", 10))(t), first)
}

func TestFilesOfEveryVersionAreRead(t *testing.T) {
	s := start(t)
	testkit.OK(t, os.CopyFS(s.dir, os.DirFS("testdata/version1")), os.CopyFS(s.dir, os.DirFS("testdata/version2")))
	s.now = s.now.Add(2 * day)
	s.click(1, 0)
	s.settle()
	s.wantLinks(9, 7, 9, 7, 7, 1)

	clicks, _ := s.list(scan.Selection{Filters: map[scan.Dimension][]string{scan.Browser: {"safari"}}}, "", 10)
	testkit.Equal(t, clicks, []click.Click{
		{
			Time: time.Date(2030, time.January, 1, 8, 28, 0, 0, time.UTC).UnixMilli(), Link: 9,
			Agent: click.Agent{Device: "mobile", OS: "iOS", Browser: "Safari"}, Referrer: "news.example", Country: "PT",
		},
		wholeClick(time.Date(2030, time.January, 2, 9, 30, 0, 0, time.UTC)),
	})
	sums := s.scan(scan.Selection{Links: []uint64{7}})
	testkit.Equal(t, sums.By[scan.Country], map[string]uint64{"DE": 1, "PT": 2})
	testkit.Equal(t, sums.By[scan.Trigger], map[string]uint64{scan.TriggerLink: 2, scan.TriggerQR: 1})
	testkit.Equal(t, sums.DetailSince, time.Date(2030, time.January, 1, 9, 30, 0, 1e6, time.UTC))
}

// The first release wrote its newest file again and again, and kept those clicks in the inbox. In
// a rolling upgrade it does that with deliveries that upgraded nodes have taken, whose IDs are times.
func TestTheFileThatTheFirstReleaseLeftUnfinishedCountsOnce(t *testing.T) {
	for _, id := range []uint64{2, 1_893_490_200_000} {
		t.Run(fmt.Sprint(id), func(t *testing.T) {
			s := start(t)
			testkit.OK(t, os.CopyFS(s.dir, os.DirFS("testdata/version1")))
			unfinished := filepath.Join(s.dir, "date=2030-01-01/hour=09/20300101T093000Z-")
			testkit.OK(t, os.Rename(unfinished+"2.parquet", fmt.Sprint(unfinished, id, ".parquet")))
			header := click.Header{Number: 1}
			batch := inboxtest.Batch(header, click.Click{Time: s.now.UnixMilli(), Link: 7, Country: "PT"})
			testkit.Get(s.Store.Receive(t.Context(), store.Delivery{ID: id, PoP: "lis", At: s.now, Count: 1, Batch: batch}, header))(t)
			s.wantLinks(9, 7, 9, 7)
			s.settle()
			s.wantLinks(9, 7, 9, 7)
		})
	}
}

func TestADayIsRemovedOnceItsRetentionHasPassedAndReportsSaySo(t *testing.T) {
	s := start(t)
	s.Retention = 2 * day
	s.click(1, day)
	s.click(2, 0)
	s.now = s.now.Add(day)
	s.settle()
	s.wantLinks(1, 2)
	testkit.Equal(t, s.scan(scan.Selection{}).Since, time.Time{})

	s.now = s.now.Add(day)
	s.click(3, 3*day) // it has expired before it arrives
	s.settle()
	s.wantLinks(2)
	whole := time.Date(2029, time.December, 31, 9, 45, 0, 0, time.UTC)
	testkit.Equal(t, s.scan(scan.Selection{}).Since, whole)
	testkit.Equal(t, s.scan(scan.Selection{From: whole}).Since, time.Time{})
	testkit.Equal(t, len(testkit.Get(os.ReadDir(s.dir))(t)), 1)
}

func TestAReportSaysWhenTheArchiveWasLastOff(t *testing.T) {
	s := start(t)
	for link, off := range []bool{false, true, false} {
		s.Off = off
		s.click(uint64(link), 0)
		s.now = s.now.Add(time.Hour)
		s.settle()
	}
	s.wantLinks(0, 2)
	testkit.Equal(t, s.scan(scan.Selection{}).Since, time.Date(2030, time.January, 1, 10, 45, 0, 0, time.UTC))
}

func TestWithNoArchiveAFollowerHasAMinuteAndIsToldOfWhatItMissed(t *testing.T) {
	s := start(t)
	s.Off = true
	s.click(1, 0)
	s.settle()
	clicks, cursor := s.list(scan.Selection{}, "", 10)
	testkit.Equal(t, clicks, s.sent)
	s.click(2, 0)
	s.now = s.now.Add(time.Minute)
	s.settle()
	page := testkit.Get(s.node().List(t.Context(), scan.Selection{}, cursor, 10))(t)
	if !page.Missed || len(page.Clicks) > 0 || len(s.files()) > 0 {
		t.Errorf("the page is %+v, and the files are %q", page, s.files())
	}
}

func TestAScanOfTooManyClicksIsRefusedWithoutOpeningAFile(t *testing.T) {
	s := start(t)
	s.click(1, 0)
	for n := range int64(100) {
		at := s.now.Add(-time.Duration(n+1) * day).UnixMilli()
		path := filepath.Join(s.dir, archive.FileName(at/day.Milliseconds(), table.Extent{First: at, Last: at, Rows: 3_000_000}))
		testkit.OK(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600))
	}
	if _, err := s.node().Scan(t.Context(), scan.Query{}); !errors.Is(err, archive.ErrTooMuch) || !strings.Contains(err.Error(), "300,000,001") {
		t.Errorf("got %v", err)
	}
	testkit.Equal(t, s.scan(scan.Selection{From: s.now.Add(-time.Hour)}).People, 1)
}

func TestADamagedFileIsNamedAndHoldsUpNoOtherDay(t *testing.T) {
	s := start(t)
	for _, ago := range []time.Duration{2 * day, 2 * day, day, day} {
		s.click(1, ago)
		testkit.OK(t, s.node().Write(t.Context()))
	}
	damaged := s.files()[0]
	testkit.OK(t, os.Truncate(damaged, 100))
	s.now = s.now.Add(time.Hour)
	_, scanErr := s.node().Scan(t.Context(), scan.Query{})
	for _, err := range []error{scanErr, s.node().Tidy(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), filepath.Base(damaged)) {
			t.Errorf("got %v", err)
		}
	}
	testkit.Equal(t, len(s.files()), 3)

	s.count()
	testkit.OK(t, os.Remove(damaged))
	if sums := s.scan(scan.Selection{}); sums.People != 3 || sums.Since.IsZero() {
		t.Errorf("without the file there are %d clicks, whole since %v", sums.People, sums.Since)
	}
}

func TestLinksAreFoundAcrossPagesAndAMergeKeepsThemAll(t *testing.T) {
	s := start(t)
	const links, each = 25, 250
	for range 2 {
		clicks := make([]click.Click, links*each)
		for i := range clicks {
			clicks[i] = click.Click{Time: s.now.UnixMilli() - int64(i), Link: 2 * uint64(i%links)}
		}
		s.deliver(clicks...)
		testkit.OK(t, s.node().Write(t.Context()))
	}
	s.now = s.now.Add(day)
	s.settle()
	testkit.Equal(t, len(s.files()), 1)
	all := rollup.Counts{People: 2 * each}
	// Link 16 is in both the first page and the second.
	testkit.Equal(t, s.scan(scan.Selection{Links: []uint64{48, 0, 15, 16, 99}}).Links, map[uint64]rollup.Counts{0: all, 16: all, 48: all})
	testkit.Equal(t, s.scan(scan.Selection{Links: []uint64{}}).People, 0)
}
