package process

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/synthetic"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/shared/testkit"
)

// archived is the sum of the clicks of a PoP, by a report that only the archive can answer.
func (c *controlPlane) archived(pop string) rollup.Counts {
	c.t.Helper()
	report := testkit.Get(c.api.Overview(c.t.Context(), api.Range{Filtering: api.Filtering{Filters: reports.Filters{reports.PoP: []string{pop}}}}))(c.t)
	return rollup.Counts{People: report.TotalClicks, Bots: report.BotClicks}
}

func TestCountsStayExactThroughKillsDuringCompactionAndThroughABackup(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := startControl(t, "--archive", "file://"+dir)
	c.stop()
	glob := func(pattern string) []string { return testkit.Get(filepath.Glob(filepath.Join(dir, pattern)))(t) }
	const files = "*/*/*.parquet"

	// The first kill comes as a merged file is being written, and the second as it replaces others.
	// On a busy machine the work may be over before the kill, and another day is then tried.
	var want rollup.Counts
	days := 0
	for _, watched := range []string{".writing*", files} {
		for interrupted := false; !interrupted; interrupted = len(glob(files)) > days {
			days++
			want.Add(testkit.Get(synthetic.Scatter(t.Context(), objects.Folder(dir), time.Now().AddDate(0, 0, -1-days), 40, 500))(t))
			before := glob(watched)
			server := c.serve.start(t)
			server.awaitAlive("compaction", func() bool { return !slices.Equal(glob(watched), before) || len(glob(files)) == days })
			server.kill()
		}
	}
	c.start()
	c.awaitAlive("a file for each day", func() bool {
		testkit.Equal(t, c.archived(synthetic.PoP), want)
		return len(glob(files)) == days
	})
	var rows int64
	for _, name := range glob(files) {
		file := testkit.Get(os.ReadFile(name))(t)
		rows += testkit.Get(parquet.OpenFile(bytes.NewReader(file), int64(len(file))))(t).NumRows()
	}
	testkit.Equal(t, uint64(rows), want.People+want.Bots)

	backup := filepath.Join(t.TempDir(), "backup")
	c.cli("backup", backup).succeed(t)
	c.stop()
	data := t.TempDir()
	command{path: edgehop, args: []string{"restore", backup, "--data", data}}.succeed(t)
	testkit.Equal(t, startControlIn(t, data).archived(synthetic.PoP), want)
}

func TestAnEarlierReleasesRawClicksAreReadWhereverTheyAreMoved(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		data, _ := r.folders(t)
		elsewhere := filepath.Join(t.TempDir(), "clicks")
		c := startControlIn(t, data, "--archive", "file://"+elsewhere, "--click-retention", "0")
		wantContains(t, c.stderr.String(), "move the folder's contents there")
		listed := func() int { return len(testkit.Get(c.api.Clicks(t.Context(), api.ClickQuery{}))(t).Clicks) }
		c.stop()
		testkit.OK(t, os.RemoveAll(elsewhere), os.Rename(filepath.Join(data, "archive"), elsewhere))
		c.start()
		all := testkit.Get(c.api.Overview(t.Context(), api.Range{}))(t)
		if counted := int(all.TotalClicks + all.BotClicks); counted == 0 || listed() != counted {
			t.Errorf("%d clicks are counted, and %d listed", counted, listed())
		}
	})
}
