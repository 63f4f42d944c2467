// Bench measures the built binaries, beside nginx where that does the same job.
// It needs Linux, two idle cores, and nginx, Caddy, wrk, taskset, chrt and SeaweedFS's weed on the PATH.
// All its traffic stays on loopback.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/edgehop/edgehop/shared/program"
)

type bench struct {
	Suites   []string      `arg:"" optional:"" enum:"redirects,tls,distance,dns,restarts,empty,start,creates,misses,receipts,intake,history,archive,ranking,blocklist,modules,import,apply,handover,dashboard,engine,counting,overload,swap,tenfold,replica" help:"Run only these: ${enum}."`
	Links    int           `default:"1000000" help:"How many links to serve."`
	Rounds   int           `default:"5" help:"Runs of each measurement. The median is reported."`
	Duration time.Duration `default:"5s" help:"The length of one run, in whole seconds."`
	Rate     int           `default:"35000" help:"Requests a second in the suites redirects and swap."`
	Bin      string        `default:"bin" type:"path" help:"Where the binaries are."`
	Keep     string        `type:"path" placeholder:"DIR" help:"Keep the database of links here, and use it again."`
	Store    string        `placeholder:"URL" help:"An empty database for the suite engine, counting, apply or handover, which fills it. By default, SQLite."`

	work   string
	codes  []string // the code of destination(i)
	report report
}

type suite struct {
	name string
	run  func(context.Context, *system)
}

// seeded is false of the suites that make links of their own.
func (s suite) seeded() bool {
	return !slices.Contains([]string{"empty", "dns", "archive", "ranking", "modules", "import", "apply", "handover", "engine", "counting"}, s.name)
}

func (b *bench) Run(ctx context.Context) error {
	work, err := os.MkdirTemp("", "edgehop-bench-")
	if err != nil {
		return err
	}
	b.work = work
	err = try(func() { b.runSuites(ctx) })
	return errors.Join(err, os.RemoveAll(work))
}

func (b *bench) runSuites(ctx context.Context) {
	if b.Keep == "" {
		b.Keep = filepath.Join(b.work, "seed")
	}
	suites := slices.DeleteFunc([]suite{
		{"redirects", b.redirects}, {"tls", b.realClicks}, {"distance", b.distance}, {"restarts", b.restarts},
		{"empty", b.empty}, {"start", b.start}, {"creates", b.creates}, {"misses", b.misses}, {"receipts", b.receipts},
		{"intake", b.intake}, {"history", b.history}, {"archive", b.archive}, {"ranking", b.ranking}, {"blocklist", b.blocklist}, {"modules", b.modules},
		{"import", b.imports}, {"apply", b.apply}, {"handover", b.handover}, {"dashboard", b.dashboard}, {"engine", b.engine}, {"counting", b.counting},
		{"overload", b.overload}, {"swap", b.swap}, {"tenfold", b.tenfold}, {"dns", b.steering}, {"replica", b.replica},
	}, func(s suite) bool { return len(b.Suites) > 0 && !slices.Contains(b.Suites, s.name) })
	if slices.ContainsFunc(suites, suite.seeded) {
		during("create the links", func() { b.seed(ctx) })
	}
	for _, s := range suites {
		progress("== %s", s.name)
		during(s.name, func() { b.onCopy(ctx, s) })
	}
	check(b.report.print())
}

// onCopy gives a suite its own copy of the links, so that none disturbs another.
func (b *bench) onCopy(ctx context.Context, s suite) {
	sys := newSystem(b.Bin, filepath.Join(b.work, s.name))
	if s.seeded() {
		sys.copyData(filepath.Join(b.Keep, controlDir))
	}
	err := try(func() { s.run(ctx, sys) })
	check(err, sys.close(), os.RemoveAll(sys.dir))
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func main() { program.Main("bench", "Measure Edgehop against its speed targets.", new(bench)) }
