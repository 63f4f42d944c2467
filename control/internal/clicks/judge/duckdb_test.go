package judge

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

// top is the length of each ranked list.
const top = 25

// answer has each figure of a report that is not 0, by its part and then its name.
type answer map[string]map[string]uint64

func (a answer) set(part, name string, clicks uint64) {
	if clicks == 0 {
		return
	}
	if a[part] == nil {
		a[part] = map[string]uint64{}
	}
	a[part][name] = clicks
}

// duckDB runs a script in a folder, and returns the rows of all its queries. It downloads no extension.
func duckDB(t *testing.T, dir, script string) [][]string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "duckdb", "-init", os.DevNull, "-bail", "-csv", "-noheader")
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader("SET autoinstall_known_extensions = false; SET TimeZone = 'UTC';\n" + script)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("duckdb: %v: %s", err, &complaints)
	}
	rows := csv.NewReader(bytes.NewReader(out))
	rows.FieldsPerRecord = -1
	return testkit.Get(rows.ReadAll())(t)
}

func needDuckDB(t *testing.T) {
	t.Helper()
	if os.Getenv("EDGEHOP_TEST_DUCKDB") == "" {
		t.Skip(`"make test-archive" runs this`)
	}
}

// tablesSQL gives DuckDB the files and the links. It works out each zone's days and hours from its own tables.
func (w *world) tablesSQL() string {
	var sql strings.Builder
	sql.WriteString("CREATE TABLE links (link_id BIGINT, owner BIGINT, host TEXT); CREATE TABLE tagged (link_id BIGINT, tag TEXT);\n")
	for _, l := range w.links {
		fmt.Fprintf(&sql, "INSERT INTO links VALUES (%d, %d, '%s');\n", l.ID, l.Owner, cmp.Or(l.Domain, defaultHost))
		for _, tag := range l.Tags {
			fmt.Fprintf(&sql, "INSERT INTO tagged VALUES (%d, '%s');\n", l.ID, tag)
		}
	}
	fmt.Fprintf(&sql, `
		CREATE TABLE clicks AS SELECT *, epoch_ms(time) // 60000 AS minute
		FROM read_parquet('*/*/*.parquet', hive_partitioning = false) JOIN links USING (link_id) ORDER BY time;
		CREATE TABLE clocks AS SELECT zone, minute, wall::DATE AS day, strftime(wall, '%%Y-%%m-%%d %%H ') || (epoch_ms(wall) // 60000 - minute) AS hour
		FROM (SELECT zone, minute, timezone(zone, to_timestamp(minute * 60)) AS wall FROM (SELECT DISTINCT minute FROM clicks), unnest(['%s']) AS z(zone))
		ORDER BY zone, minute;
	`, strings.Join(zones, "', '"))
	return sql.String()
}

// sql answers with rows of the question's number, a part, a name and a figure.
func (q *question) sql(number int) string {
	const visitors = "count(DISTINCT (minute // 1440, visitor)) FILTER (NOT bot)"
	slice := "FROM clicks JOIN clocks USING (minute) WHERE " + strings.Join(q.conditions, " AND ") + " AND "
	var parts []string
	add := func(part, name, figure, rest string) {
		parts = append(parts, fmt.Sprintf("(SELECT %d, '%s', (%s)::TEXT AS name, %s AS figure %s)", number, part, name, figure, rest))
	}
	rank := func(part, name, from, tie string) {
		add(part, name, "count(*)", fmt.Sprintf("FROM %s WHERE NOT bot GROUP BY %s ORDER BY figure DESC, %s LIMIT %d", from, name, tie, top))
	}
	add("totals", "bot", "count(*)", "FROM slice GROUP BY bot")
	add("visitors", "'all'", visitors, "FROM slice")
	add("days", "day || ' ' || bot", "count(*)", "FROM slice GROUP BY day, bot")
	if q.Hourly {
		add("hours", "hour || ' ' || bot", "count(*)", "FROM slice GROUP BY hour, bot")
	}
	if q.before != "" {
		add("totals before", "bot", "count(*)", slice+q.before+" GROUP BY bot")
		add("visitors before", "'all'", visitors, slice+q.before)
	}
	for _, c := range columns {
		rank(string(c.dimension), fmt.Sprintf("coalesce(nullif(%q, ''), '%s')", c.name, c.nameless), "slice", "name")
	}
	rank("tag", "tag", "slice JOIN tagged USING (link_id)", "name")
	if q.link == nil {
		rank("domain", "host", "slice", "name")
		rank("links", "link_id", "slice", "link_id DESC")
	}
	return "WITH slice AS MATERIALIZED (SELECT * " + slice + q.period + ")\n" + strings.Join(parts, "\nUNION ALL ") + ";\n"
}

// judge returns DuckDB's answer to each question.
func (w *world) judge(questions []*question) []answer {
	script := []string{w.tablesSQL()}
	answers := make([]answer, len(questions))
	for number, q := range questions {
		script = append(script, q.sql(number))
		answers[number] = answer{}
	}
	for _, row := range duckDB(w.t, w.ArchiveDir, strings.Join(script, "")) {
		number := testkit.Get(strconv.Atoi(row[0]))(w.t)
		answers[number].set(row[1], row[2], testkit.Get(strconv.ParseUint(row[3], 10, 64))(w.t))
	}
	return answers
}
