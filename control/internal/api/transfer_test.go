package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/backup"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

func (s *server) openTransfer(config *api.Config) {
	var err error
	config.Transfer, err = transfer.Open(transfer.Config{Catalog: config.Catalog, Links: s.links, Domains: config.Domains, Now: s.now, Accounts: config.Accounts, Stats: config.Stats, Dir: filepath.Join(s.dir, "uploads")})
	testkit.OK(s.t, err)
	config.Backup = backup.New(backup.Config{Store: s.db, Clicks: s.clicks.Store, Now: s.now})
}

func transferAttempts() []attempt {
	return []attempt{
		{"POST /v1/import", "", "url,alias\nhttps://example.com/,plan\nhttps://example.com/,\n", 403, 200, 200},
		{"GET /v1/export", "?format=jsonl", "", 200, 200, 200},
		{"POST /v1/backup", "", "", 403, 403, 200},
	}
}

func (s *server) importFile(query, file string, headers ...string) transfer.Summary {
	s.t.Helper()
	summary := decode[transfer.Summary](s.do("POST /v1/import"+query, file, headers...), http.StatusOK)
	left, err := os.ReadDir(filepath.Join(s.dir, "uploads"))
	testkit.OK(s.t, err)
	testkit.Equal(s.t, len(left), 0)
	return summary
}

func (s *server) export(format string, headers ...string) string {
	s.t.Helper()
	r := s.do("GET /v1/export?format="+format, "", headers...)
	r.want(http.StatusOK)
	return r.body
}

// counts are of the links imported, there already and refused.
func counts(s transfer.Summary) [3]int { return [3]int{s.Imported, s.Existing, s.Refused} }

const movingIn = `Short link,Destination URL,Clicks,Created at,Tags
https://d.example/launch,https://example.com/launch,950,2025-05-06T12:30:00Z,"launch, blog"
https://dub.sh/taken,https://example.com/other,1,2025-05-06T12:30:00Z,
https://dub.sh/bad,javascript:alert(1),1,2025-05-06T12:30:00Z,
https://dub.sh/free,https://example.com/free,1,2025-05-06T12:30:00Z,
,https://example.com/codeless,1,2025-05-06T12:30:00Z,
`

func TestADryRunForetellsAnImportThatIsSafeToRepeat(t *testing.T) {
	s := start(t, links.Config{})
	s.create(aliased("taken"))
	before := s.export("jsonl")
	dry := s.importFile("?dryRun=true", movingIn)
	testkit.Equal(t, s.export("jsonl"), before)

	done := s.importFile("", movingIn)
	testkit.Equal(t, counts(done), [3]int{3, 0, 2})
	testkit.Equal(t, done.Domains[1], transfer.DomainCount{Host: "d.example", Links: 1, Registered: true})
	testkit.Equal(t, []string{done.Refusals[0].Link, done.Refusals[1].Link}, []string{"taken", "bad"})
	testkit.Equal(t, []int{done.Refusals[0].Line, done.Refusals[1].Line}, []int{3, 4})
	dry.DryRun, dry.Samples[2].Code = false, done.Samples[2].Code
	testkit.Equal(t, dry, done)

	after := s.export("jsonl")
	testkit.Equal(t, strings.HasPrefix(after, before), true)
	testkit.Equal(t, counts(s.importFile("", movingIn)), [3]int{0, 3, 2})
	testkit.Equal(t, s.export("jsonl"), after)
}

func TestAFileThatIsRefusedWholeChangesNothing(t *testing.T) {
	s := start(t, links.Config{})
	const file = "url,created\nhttps://example.com/a,2024-01-01\nhttps://example.com/b,03/04/2024\n"
	s.do("POST /v1/import", file, "Accept: "+api.JSONLines).wantProblem(http.StatusUnprocessableEntity, "ambiguous-dates", "--dates")
	s.do("POST /v1/import", "").wantProblem(http.StatusUnprocessableEntity, "invalid-file", "empty")
	s.do("POST /v1/import?dates=dmy&domain=no/host", file).wantProblem(http.StatusUnprocessableEntity, "invalid-domain", "no/host")
	s.do("POST /v1/import?dates=dmy&domain=new.example", file, s.join("ana", "member")).wantProblem(http.StatusUnprocessableEntity, "unknown-domain", "new.example")
	s.wantLinks(0)
	testkit.Equal(t, s.importFile("?dates=dmy", file).Samples[1].CreatedAt.Format("2 Jan"), "3 Apr")
}

func TestTheSummarySaysWhichLinksDoNotRedirect(t *testing.T) {
	s := start(t, links.Config{})
	const file = "alias,url,expires\ngone,https://example.com/,\nover,https://example.com/,2029-12-30\nopen,https://example.com/,2032-01-31\n"
	first := s.importFile("?tz=Asia/Tokyo", file)
	testkit.Equal(t, first.Inactive, 1)
	testkit.Equal(t, first.Samples[2].ExpiresAt.Format(time.RFC3339), "2032-01-31T15:00:00Z")

	s.delete("gone")
	again := s.importFile("", file)
	testkit.Equal(t, counts(again), [3]int{0, 2, 1})
	testkit.Equal(t, strings.Contains(again.Refusals[0].Reason, "has been deleted here"), true)
	testkit.Equal(t, strings.Contains(fmt.Sprint(again.Notes), "keep their own expiry"), true)
	s.do("POST /v1/import?tz=Nowhere", file).wantProblem(http.StatusUnprocessableEntity, "invalid-request", "Nowhere")
}

func TestParametersSettleWhatAFileLeavesOpen(t *testing.T) {
	s := start(t, links.Config{})
	const file = "a,b\n/lunch,/caf\xe9\n"
	s.do("POST /v1/import", file).wantProblem(http.StatusUnprocessableEntity, "invalid-file", "--encoding")
	l := s.importFile("?encoding=windows-1252&shortColumn=b&destinationColumn=1&site=https://example.com", file).Samples[0]
	testkit.Equal(t, []string{l.Code, l.LongURL}, []string{"café", "https://example.com/lunch"})
}

func TestAStreamHasEveryRefusalAndEndsWithTheSummary(t *testing.T) {
	s := start(t, links.Config{})
	const rows = links.ImportBatch + 1
	file := "alias,url\n" + strings.Repeat("a,\n", rows-1) + "a,https://example.com/\n"
	var refusals int
	var progress []transfer.Progress
	var last api.ImportEvent
	for line := range strings.Lines(s.do("POST /v1/import", file, "Accept: "+api.JSONLines).body) {
		last = api.ImportEvent{}
		testkit.OK(t, json.Unmarshal([]byte(line), &last))
		if last.Refusal != nil {
			refusals++
		} else if last.Progress != nil {
			progress = append(progress, *last.Progress)
		}
	}
	testkit.Equal(t, refusals, rows-1)
	testkit.Equal(t, progress, []transfer.Progress{{Total: rows}, {Done: rows - 1, Total: rows}, {Done: rows, Total: rows}})
	testkit.Equal(t, counts(*last.Summary), [3]int{1, 0, rows - 1})
	testkit.Equal(t, len(last.Summary.Refusals), 100)
}

// furnishForExport makes a link of every kind. The last has a password.
func (s *server) furnishForExport() (ana string) {
	ana = s.join("ana", "member")
	s.do("POST /v1/domains", `{"name": "http://s.example", "rootUrl": "https://example.com/home"}`).want(http.StatusCreated)
	s.create(aliased("plan")+`, "domain": "s.example", "title": "=SUM(A1)", "tags": ["a, b", "-c"]`, ana)
	s.click(s.create(`"random": true, "redirectStatus": 308, "forwardQuery": true, "cacheSeconds": 60`).ShortCode, click.Click{Time: s.now().UnixMilli()})
	s.create(`"maxVisits": 3, "rules": [{"when": {"countries": ["DE"]}, "longUrl": "https://example.com/de"}]`)
	s.create(`"startsAt": "2030-01-01T01:00:00Z", "expiresAt": "2030-01-01T02:00:00Z", "fallbackUrl": "https://example.com/over", "forwardPath": true`)
	s.delete(s.create(aliased("gone")).ShortCode)
	s.do("POST "+linkPath(s.create(aliased("fraud")).ShortCode)+"/takedown", `{"reason": "Fraud", "legal": true}`).want(http.StatusOK)
	s.create(aliased("locked")+`, "password": "sesame"`, ana)
	s.advance(hour(3).Sub(hour(0)))
	return ana
}

func TestAnExportImportsIntoAnEmptyServerAsTheSameLinks(t *testing.T) {
	from := start(t, links.Config{})
	from.furnishForExport()
	for format, want := range map[string][3]int{"jsonl": {7, 0, 0}, "csv": {6, 0, 1}} {
		to := start(t, links.Config{})
		to.join("ana", "member")
		to.advance(hour(3).Sub(hour(0)))
		exported := from.export(format)
		testkit.Equal(t, counts(to.importFile("", exported)), want)
		testkit.Equal(t, counts(from.importFile("", exported)), [3]int{0, 7, 0})

		const all = "/v1/urls?includeDeleted=true"
		was, is := fetch[api.LinkPage](from, all).URLs, fetch[api.LinkPage](to, all).URLs
		for i := range was {
			was[i].ImportedClicks = *was[i].TotalClicks
		}
		testkit.Equal(t, is, was[want[2]:], butForETags())
		if format == "jsonl" {
			testkit.Equal(t, to.export(format), exported)
			testkit.Equal(t, strings.Contains(exported, `"passwordHash":"$2a$`) && strings.Contains(exported, "example.com/home"), true)
		}
	}
}

func TestOnlyAnAdminExportsHashesAndAMemberOnlyTheirOwnLinks(t *testing.T) {
	s := start(t, links.Config{})
	own := s.export("jsonl", s.furnishForExport())
	all := s.export("jsonl", s.join("auditor", "read-only"))
	testkit.Equal(t, []int{strings.Count(own, "\n"), strings.Count(all, "\n")}, []int{2, 7})
	testkit.Equal(t, strings.Contains(own+all+s.export("csv"), "$2a$"), false)

	summary := start(t, links.Config{}).importFile("", own)
	testkit.Equal(t, counts(summary), [3]int{1, 0, 1})
	testkit.Equal(t, summary.Refusals[0].Link, "locked")
	testkit.Equal(t, strings.Contains(fmt.Sprint(summary.Notes), "owner has no account here"), true)
}
