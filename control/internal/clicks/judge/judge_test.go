package judge

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/synthetic"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/shared/testkit"
)

const questionCount = 300

// archiveOnly are the parts of an answer that rollups lack.
var archiveOnly = []string{"visitors", "visitors before", "region", "city", "app", "utmSource", "utmMedium", "utmCampaign", "trigger"}

func TestReportsOnAMillionClicksEqualDuckDBs(t *testing.T) {
	needDuckDB(t)
	seed := testkit.Get(strconv.ParseUint(cmp.Or(os.Getenv("EDGEHOP_TEST_SEED"), "1"), 10, 64))(t)
	random := rand.New(rand.NewPCG(seed, 0))
	w := newWorld(t, random)
	questions := make([]*question, questionCount)
	for i := range questions {
		questions[i] = w.ask(random)
	}
	everything := &question{actor: w.Admin, conditions: []string{"zone = 'UTC'"}, period: "true"}
	everything.Top = top
	questions = append(questions, everything)
	answers := w.judge(questions)
	testkit.Equal(t, answers[questionCount]["totals"], map[string]uint64{"false": w.sent.People, "true": w.sent.Bots})

	var empty, unfiltered int
	for i, q := range questions {
		q.Detail = reports.FullDetail
		w.compare(q, answers[i])
		if len(answers[i]["totals"]) == 0 {
			empty++
		}
		if !q.filtersClicks {
			unfiltered++
			rolledUp := maps.Clone(answers[i])
			for _, part := range archiveOnly {
				delete(rolledUp, part)
			}
			q.Detail = reports.NoDetail
			w.compare(q, rolledUp)
		}
	}
	t.Logf("seed %d: %d reports, of which %d have no clicks, and %d were also asked of the rollups alone", seed, len(questions), empty, unfiltered)
	if empty > questionCount/4 || unfiltered < questionCount/6 {
		t.Error("too few of the questions test anything")
	}
}

func (w *world) compare(q *question, want answer) {
	var r *reports.Report
	var err error
	if q.link == nil {
		r, err = w.Reports.Overview(w.t.Context(), q.actor, q.Query)
	} else {
		r, err = w.Reports.Link(w.t.Context(), q.link, q.Query)
	}
	if err != nil || len(r.Notes) > 0 {
		w.t.Fatalf("%s: %v, %+v", q, err, r)
	}
	if diff := gocmp.Diff(want, figuresOf(r)); diff != "" {
		w.t.Fatalf("%s (-DuckDB +report):\n%s", q, diff)
	}
}

func figuresOf(r *reports.Report) answer {
	a := answer{}
	setBoth := func(part, prefix string, c rollup.Counts) {
		a.set(part, prefix+"false", c.People)
		a.set(part, prefix+"true", c.Bots)
	}
	setVisitors := func(part string, visitors *uint64) {
		if visitors != nil {
			a.set(part, "all", *visitors)
		}
	}
	setBoth("totals", "", r.Counts)
	setVisitors("visitors", r.Visitors)
	if r.Previous != nil {
		setBoth("totals before", "", r.Previous.Counts)
		setVisitors("visitors before", r.Previous.Visitors)
	}
	for _, day := range r.Days {
		setBoth("days", day.Start.Format(time.DateOnly)+" ", day.Counts)
	}
	for _, hour := range r.Hours {
		_, offset := hour.Start.Zone()
		setBoth("hours", fmt.Sprintf("%s %d ", hour.Start.Format("2006-01-02 15"), offset/60), hour.Counts)
	}
	for dimension, shares := range r.Top {
		for _, share := range shares {
			a.set(string(dimension), share.Name, share.Clicks)
		}
	}
	delete(a, string(reports.Destination))
	for i := range r.Links {
		a.set("links", strconv.FormatUint(r.Links[i].Link.ID, 10), r.Links[i].People)
	}
	return a
}

func TestTheDocumentedQueriesReadOldAndNewFilesTogether(t *testing.T) {
	needDuckDB(t)
	dir := t.TempDir()
	folder := filepath.Join(dir, "data", "archive")
	testkit.OK(t, os.CopyFS(folder, os.DirFS("../archive/testdata/version1")))
	day := time.Date(2030, time.January, 2, 0, 0, 0, 0, time.UTC)
	made := testkit.Get(synthetic.Scatter(t.Context(), objects.Folder(folder), day, 3, 100))(t)

	// The first release's manual had this one.
	const released = `SELECT sum(clicks) FROM (SELECT code, country, count(*) AS clicks
		FROM read_parquet('data/archive/*/*/*.parquet', hive_partitioning = true) WHERE date >= '%s' AND NOT bot GROUP BY ALL);`
	sums := duckDB(t, dir, fmt.Sprintf(released, "2030-01-02")+fmt.Sprintf(released, "2030-01-01"))
	testkit.Equal(t, sums, [][]string{{fmt.Sprint(made.People)}, {fmt.Sprint(made.People + 3)}})

	manual := testkit.Get(os.ReadFile("../../../../docs/archive.md"))(t)
	example := regexp.MustCompile("(?s)```sql\n(.*?)```").FindSubmatch(manual)
	if rows := duckDB(t, dir, string(example[1])); len(rows) < 2 {
		t.Errorf("the manual's query gives %v", rows)
	}
}
