package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const appliedLinks = 10_000

// apply times the whole command, from its start to its receipt, on a file of aliases and on one with no codes.
func (b *bench) apply(ctx context.Context, sys *system) {
	var flags []string
	if b.Store != "" {
		flags = []string{"--store", b.Store}
	}
	sys.startPair(ctx, bothCores, bothCores, flags...)
	b.applyRows(ctx, sys, "aliases", importedCode)
	b.applyRows(ctx, sys, "rows with no code", func(int) string { return "" })
}

func (b *bench) applyRows(ctx context.Context, sys *system, set string, code func(int) string) {
	path := filepath.Join(sys.dir, "applied.csv")
	write := func(title string) {
		var file strings.Builder
		file.WriteString("alias,url,title,tags\n")
		for i := range appliedLinks {
			fmt.Fprintf(&file, "%s,%s,%s %d,%s\n", code(i), destination(i), title, i, importedTag(i))
		}
		check(os.WriteFile(path, []byte(file.String()), 0o600))
	}
	timed := func(want string) (seconds float64) {
		client := bothCores.command(ctx, filepath.Join(b.Bin, "edgehop"), "apply", path, "--name", set, "--prune", "--wait", "1m",
			"--url", "http://"+sys.api, "--data", filepath.Join(sys.dir, controlDir))
		began := time.Now()
		out, err := client.CombinedOutput()
		if end := string(out[max(0, len(out)-300):]); err != nil || !strings.Contains(end, want) || !strings.Contains(end, "Confirmed by") {
			failf("want %q, and got %v: %s", want, err, end)
		}
		return time.Since(began).Seconds()
	}
	name := "apply of 10,000 " + set
	write("Article")
	b.report.add(name+": all new, s", timed("10,000 created"), target{})
	var unchanged []float64
	for range b.Rounds {
		unchanged = append(unchanged, timed("no changes, 10,000 unchanged"))
	}
	b.report.add(name+": unchanged, s", quantile(unchanged, 0.5), atMost(5))
	write("Page")
	b.report.add(name+": all edited, s", timed("10,000 updated"), target{})
}
