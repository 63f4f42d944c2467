package failover

import (
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/control/e2e/seaweed"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/synthetic"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/shared/testkit"
)

const folderLayout = "date=2006-01-02"

// shareBucket starts an S3 server, and has the nodes keep their archive there.
func (c *cluster) shareBucket() objects.Store {
	t := c.t
	t.Helper()
	dir := t.TempDir()
	setup := testkit.Get(seaweed.New(dir, func() string { return testkit.ReservePort(t) }))(t)
	server := &processtest.Server{T: t, Dir: dir, Path: testkit.Get(exec.LookPath(seaweed.Program))(t), Args: setup.Args}
	server.Launch()
	server.AwaitAlive("a bucket", func() bool { return setup.MakeBucket(t.Context()) == nil })
	c.flags = []string{"--archive", setup.ReplicaURL("clicks")}
	c.env = seaweed.Credentials()
	for _, variable := range c.env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return testkit.Get(objects.Open(setup.ReplicaURL("clicks"), t.TempDir()))(t)
}

// archived is the sum of some PoPs' clicks, by a report that only the archive can answer.
func (c *cluster) archived(n *node, pops ...string) rollup.Counts {
	c.t.Helper()
	report := testkit.Get(n.api.Overview(c.t.Context(), api.Range{Filtering: api.Filtering{Filters: reports.Filters{reports.PoP: pops}}}))(c.t)
	if report.DataFrom != nil {
		c.t.Errorf("the report lacks clicks: %q", report.Notes)
	}
	return rollup.Counts{People: report.TotalClicks, Bots: report.BotClicks}
}

// clickStream makes clicks that are numbered in their UTM source, and follows the list of them from one node after another.
type clickStream struct {
	*cluster
	code, cursor string
	sent, listed []string
}

func (s *clickStream) clickAndFollow() {
	s.t.Helper()
	for _, p := range slices.Repeat(s.pops, 5) {
		source := strconv.Itoa(len(s.sent))
		s.sent = append(s.sent, source)
		await(s.t, "a redirect", func() bool { return s.get(p.url+"/"+s.code+"?utm_source="+source).status == http.StatusFound })
	}
	s.follow()
}

func (s *clickStream) follow() {
	s.t.Helper()
	await(s.t, "the clicks to be listed", func() bool {
		for _, n := range s.liveNodes() {
			query := api.ClickQuery{Cursor: s.cursor, Limit: 3, Filtering: api.Filtering{Filters: reports.Filters{reports.PoP: []string{"lis", "nrt"}}}}
			page := testkit.Get(n.api.Clicks(s.t.Context(), query))(s.t)
			s.cursor = page.NextCursor
			for i := range page.Clicks {
				s.listed = append(s.listed, page.Clicks[i].UTMSource)
			}
		}
		return len(s.listed) >= len(s.sent)
	})
	testkit.Equal(s.t, slices.Sorted(slices.Values(s.listed)), slices.Sorted(slices.Values(s.sent)))
}

func TestNodesThatShareABucketCountExactlyWhenALeaderIsKilledAsItCompacts(t *testing.T) {
	c := newCluster(t)
	bucket := c.shareBucket()
	c.startEmbedded()
	link := testkit.Get(c.nodes[0].api.Create(t.Context(), api.NewLink{Destination: "https://example.com/lunch"}))(t)
	stream := &clickStream{cluster: c, code: link.ShortCode}
	stream.clickAndFollow()

	// A node compacts as soon as it leads. The first leader is stopped, so that the second finds all this work.
	day := time.Now().UTC().AddDate(0, 0, -3)
	files := func() []string {
		return testkit.Get(bucket.List(t.Context(), day.Format(folderLayout), day.AddDate(0, 0, 1).Format(folderLayout)))(t)
	}
	want := testkit.Get(synthetic.Scatter(t.Context(), bucket, day, 64, 4000))(t)
	first, _ := c.awaitLeader()
	first.Stop()
	before := files()
	second, _ := c.awaitLeader()
	await(t, "compaction", func() bool { return len(before) == 1 || !slices.Equal(files(), before) })
	second.Kill()
	t.Logf("the leader was killed when 64 files had become %d", len(files()))

	first.Start()
	stream.clickAndFollow()
	await(t, "the day to be one file", func() bool {
		for _, n := range c.liveNodes() {
			testkit.Equal(t, c.archived(n, synthetic.PoP), want)
		}
		return len(files()) == 1
	})
	second.Start()
	stream.clickAndFollow()
	for _, n := range c.nodes {
		testkit.Equal(t, c.archived(n, synthetic.PoP), want)
		testkit.Equal(t, c.archived(n, "lis", "nrt"), rollup.Counts{People: uint64(len(stream.sent))})
	}
	fromTheStart := &clickStream{cluster: c, sent: stream.sent}
	fromTheStart.follow()
	testkit.Equal(t, fromTheStart.listed, stream.listed)
}
