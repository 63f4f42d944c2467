package visitor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/click"
)

// table reads a tab-separated file of the real test data, less its header.
func table(t *testing.T, name string) (rows [][]string) {
	t.Helper()
	text, err := os.ReadFile(testData(t, name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows[1:]
}

func testData(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("EDGEHOP_TESTDATA")
	if dir == "" {
		t.Skip("EDGEHOP_TESTDATA is not set")
	}
	return filepath.Join(dir, name)
}

func TestRealUserAgentsAreToldApart(t *testing.T) {
	d := NewDescriber()
	for _, set := range []struct {
		file  string
		right func(label string, a click.Agent) bool
		least float64
	}{
		{"crawlers.tsv", func(_ string, a click.Agent) bool { return a.Bot }, 0.97},
		{"not-bots.tsv", func(_ string, a click.Agent) bool { return !a.Bot }, 0.98},
		{"top-current.tsv", func(_ string, a click.Agent) bool { return !a.Bot }, 1},
		{"browsers.tsv", func(device string, a click.Agent) bool { return a.Bot == (device == "bot") }, 0.95},
		{"top-current.tsv", func(device string, a click.Agent) bool { return a.Device == device }, 0.95},
	} {
		rows, right := table(t, "useragents/"+set.file), 0
		for _, row := range rows {
			if set.right(row[0], d.Agent([]byte(row[len(row)-1])).Agent) {
				right++
			}
		}
		t.Logf("%s: %d of %d", set.file, right, len(rows))
		if float64(right) < set.least*float64(len(rows)) {
			t.Errorf("%s: %d of %d are right, want %.0f%%", set.file, right, len(rows), set.least*100)
		}
	}
}
