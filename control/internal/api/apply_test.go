package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/shared/testkit"
)

const pruneSite = "?name=site&prune=true"

func (s *server) apply(query, file string, headers ...string) api.Applied {
	s.t.Helper()
	return decode[api.Applied](s.do("POST /v1/apply"+query, file, headers...), http.StatusOK)
}

// tally has the counts of a plan that are not 0.
func tally(a api.Applied) string {
	var parts []string
	for i, n := range []int{a.Created, a.Updated, a.Restored, a.Deleted, a.Unchanged, a.Refused} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []string{"created", "updated", "restored", "deleted", "unchanged", "refused"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// converge applies a file in a dry run, for real, and again. Only the second may change anything.
func (s *server) converge(query, file, want string, headers ...string) api.Applied {
	s.t.Helper()
	everything := func() string { return s.export("jsonl") + s.do("GET /v1/audit?limit=1", "").body }
	s.advance(time.Minute)
	before := everything()
	testkit.Equal(s.t, tally(s.apply(query+"&dryRun=true", file, headers...)), want)
	testkit.Equal(s.t, everything(), before)

	applied := s.apply(query, file, headers...)
	testkit.Equal(s.t, tally(applied), want)
	after := everything()
	s.advance(time.Minute)
	again := s.apply(query, file, headers...)
	testkit.Equal(s.t, again.Changed(), 0)
	testkit.Equal(s.t, everything(), after)
	return applied
}

func TestApplyMakesTheLinksMatchAFileAndASecondRunChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	const first = "alias,url,title,tags\njobs,https://e.example/jobs,Jobs,hr\nsale,https://e.example/sale,,\n,https://e.example/print,Flyer,\n"
	s.converge(pruneSite, first, "3 created")
	flyer, _ := s.list("q=Flyer")
	s.edit("jobs", `{"password": "sesame", "maxVisits": 5}`)

	second := s.converge(pruneSite, "alias,url,title\njobs,https://e.example/careers,Jobs\n,https://e.example/print,Poster\n", "2 updated, 1 deleted")
	testkit.Equal(t, second.Changes[0].Fields, []transfer.FieldChange{
		{Name: "longUrl", From: `"https://e.example/jobs"`, To: `"https://e.example/careers"`}, {Name: "maxVisits", From: "5"}, {Name: "tags", From: `["hr"]`},
	})
	testkit.Equal(t, s.get("jobs").HasPassword, true)
	testkit.Equal(t, s.get("sale").State, "deleted")
	testkit.Equal(t, s.get(flyer[0]).Title, "Poster")

	s.converge(pruneSite, first, "2 updated, 1 restored")
	testkit.Equal(t, s.actionsOn("sale"), []string{"link.delete", "link.undelete"})
	s.wantListed("set=site", flyer[0], "sale", "jobs")
}

func TestARowWithAnExternalIDKeepsItsCodeWhenAllElseChanges(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	s.converge(pruneSite, `[{"longUrl": "https://e.example/a", "externalId": "x", "metadata": {"n": 1}}]`, "1 created")
	codes, _ := s.list("externalId=x")
	s.converge(pruneSite, `[{"longUrl": "https://e.example/b", "externalId": "x", "metadata": {"n": 2}}]`, "1 updated")
	testkit.Equal(t, s.get(codes[0]).Metadata, `{"n":2}`)
}

func TestPruneRemovesOnlyWhatTheSameSetMade(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	sales := s.team("sales", "ana", "bob")
	ana, bob := sales[0], sales[1]
	row := func(alias string) string { return alias + ",https://e.example/lunch\n" }
	const header = "alias,url\n"
	s.create(aliased("by-hand"), ana)
	s.apply("", header+row("unnamed"), ana)
	s.apply("?name=blog", header+row("blog"), ana)
	s.apply("?name=site", header+row("bobs"), bob)
	s.apply("?name=site&owner=sales", header+row("teams")+row("teams-old"), ana)
	s.converge(pruneSite, header+row("kept")+row("dropped")+row("moved")+row("by-hand"), "3 created, 1 unchanged", ana)
	s.edit("moved", `{"owner": "bob"}`)

	s.converge(pruneSite, header+row("kept"), "1 deleted, 1 unchanged", ana)
	s.converge(pruneSite+"&owner=sales", header+row("teams"), "1 deleted, 1 unchanged", bob)
	s.wantListed("state=deleted", "dropped", "teams-old")

	s.converge(pruneSite, header+row("kept")+row("blog")+row("bobs"), "1 unchanged, 2 refused", ana)
	s.converge(pruneSite+"&adopt=true", header+row("kept")+row("blog")+row("by-hand"), "2 updated, 1 unchanged", ana)
	s.converge(pruneSite, header+row("kept"), "2 deleted, 1 unchanged", ana)
	s.do("POST /v1/apply?prune=true", header+row("kept")).wantProblem(http.StatusUnprocessableEntity, "invalid-request", "named set")
	s.do("POST /v1/apply?owner=admin", header+row("kept"), ana).want(http.StatusNotFound)

	plan := s.apply("", header+row("kept"))
	testkit.Equal(t, strings.Contains(fmt.Sprint(plan.Notes), "stay with that owner"), true)
}

func TestAFileThatWasNotReadWholePrunesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	const kept = "alias,url\nkept,https://e.example/kept\n"
	s.apply(pruneSite, kept+"sale,https://e.example/sale\n")
	for name, file := range map[string]string{
		"a mistyped destination": kept + "sale,htp:/e.example/sale\n",
		"a missing destination":  kept + "sale,\n",
		"half a row":             kept + "sale\n",
		"two minds":              kept + "kept,https://e.example/other\n",
		"no rows":                "alias,url\n",
		"nothing":                "",
		"cut short":              `[{"customAlias": "kept", "longUrl": "https://e.example/kept"}, {"customAlias": "sa`,
	} {
		r := s.do("POST /v1/apply"+pruneSite, file)
		if r.status == http.StatusOK && decode[api.Applied](r, http.StatusOK).NotPruned == "" || s.get("sale").State != "active" {
			t.Fatalf("%s: got %d %s", name, r.status, r.body)
		}
	}
}

func TestAnExportAppliesAsNoChange(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	s.furnishForExport()
	for _, format := range []string{"csv", "jsonl"} {
		s.converge("?name=all", s.export(format), "7 unchanged")
	}
}

func TestTwoFilesAppliedAtOnceLeaveOneOfThem(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	files := make(chan string, 2)
	for _, side := range []string{"left", "right"} {
		file := "alias,url\n"
		for i := range 300 {
			file += fmt.Sprintf("%s%d,https://e.example/%d\n", side, i, i)
		}
		files <- file
	}
	for _, r := range atOnce(2, func() response { return s.do("POST /v1/apply"+pruneSite, <-files) }) {
		r.want(http.StatusOK)
	}
	codes, _ := s.list("limit=1000")
	testkit.Equal(t, len(codes), 300)
	testkit.Equal(t, codes[0][:4], codes[299][:4])
}
