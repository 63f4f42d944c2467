package main

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// The filters are of the commonest country's phones, which make about a fourteenth of the clicks, and of all phones, which make half.
	narrowFilter = "country=AA&device=mobile"
	wideFilter   = "device=mobile"
	taggedLinks  = 50
)

// filtered is what the suite reads of a report.
type filtered struct {
	TotalClicks, BotClicks int
	UniqueVisitors         int
	ClicksByDay            []struct{ Date string }
	TopLinks               []struct{ ShortCode string }
	Notes                  []string
}

// archive times reports through the API, with the control plane on one core, on made-up archives that are already compacted.
func (b *bench) archive(ctx context.Context, parent *system) {
	const yearName = "10M clicks over a year"
	year, _ := b.startOnArchive(ctx, parent, yearName, 10_000_000, 365)
	b.timeReport(ctx, year, yearName+", narrow filter", narrowFilter, atMost(1000))
	b.timeReport(ctx, year, yearName+", wide filter", wideFilter, atMost(1000))
	check(year.close())

	const name = "100M clicks"
	sys, codes := b.startOnArchive(ctx, parent, name, 100_000_000, 30)
	days := b.timeReport(ctx, sys, name+", narrow filter", narrowFilter, atMost(10_000)).ClicksByDay
	links := b.timeReport(ctx, sys, name+", wide filter", wideFilter+"&limit=1000", atMost(10_000)).TopLinks
	b.report.add(name+": the control plane's peak memory, MB", sys.control.peakMB(), atMost(500))
	b.timeReport(ctx, sys, "10M clicks over 3 days, narrow filter", narrowFilter+"&to="+days[2].Date, atMost(1000))
	b.timeReport(ctx, sys, "10M clicks over 3 days, wide filter", wideFilter+"&to="+days[2].Date, atMost(1000))
	for i := range taggedLinks { // every tenth from the 500th most clicked on
		call[struct{}](ctx, sys, http.MethodPatch, "/v1/urls/"+links[500+10*i].ShortCode, `{"tags":["spring"]}`)
	}
	b.timeReport(ctx, sys, name+", a tag of 50 links", "tag=spring", atMost(300))
	b.besideReports(ctx, sys, codes)
}

// startOnArchive makes an archive in b.Keep unless it is there, with a link for each hundred clicks.
func (b *bench) startOnArchive(ctx context.Context, parent *system, name string, clicks, days int) (sys *system, codes []string) {
	folder := fmt.Sprint("archive-", days)
	made := &bench{Links: clicks / 100, Bin: b.Bin, Keep: filepath.Join(b.Keep, folder)}
	during("make up the clicks", func() { made.fill(ctx, "--clicks", strconv.Itoa(clicks), "--days", strconv.Itoa(days)) })
	sys = parent.beside(folder)
	sys.copyData(filepath.Join(made.Keep, controlDir))
	files := os.DirFS(filepath.Join(sys.dir, controlDir, "archive"))
	var bytes int64
	for _, file := range must(fs.Glob(files, "*/*/*.parquet")) {
		bytes += must(fs.Stat(files, file)).Size()
	}
	b.report.add(name+": bytes a click", float64(bytes)/float64(clicks), atMost(20))
	sys.startControl(ctx, serverCore, "--hot-set-size", "0")
	sys.awaitIndexed(ctx)
	return sys, made.codes
}

func (b *bench) timeReport(ctx context.Context, sys *system, name, query string, t target) (last *filtered) {
	for range b.Rounds {
		began := time.Now()
		last = call[filtered](ctx, sys, http.MethodGet, "/v1/analytics?"+query, "")
		b.report.add(name+", ms", milliseconds(time.Since(began)), t)
		if last.UniqueVisitors == 0 || len(last.Notes) > 0 {
			failf("%s has %d visitors, and says %q", query, last.UniqueVisitors, last.Notes)
		}
	}
	b.report.add(name+": clicks selected", float64(last.TotalClicks+last.BotClicks), target{})
	return last
}

// besideReports times misses and deletions, first alone, and then while a long report and two short ones take all that reports may.
func (b *bench) besideReports(ctx context.Context, sys *system, codes []string) {
	p := sys.addPoP(ctx, loadCore, "pop")
	b.timeMisses(ctx, sys, p, "no report", codes[:len(codes)/2])
	reporting, stop := context.WithCancel(ctx)
	var reports errgroup.Group
	for _, query := range []string{wideFilter, "tag=spring&to=" + time.Now().AddDate(0, 0, -20).Format(time.DateOnly), "tag=spring&from=10d"} {
		reports.Go(func() error {
			err := try(func() {
				for {
					call[struct{}](reporting, sys, http.MethodGet, "/v1/analytics?"+query, "")
				}
			})
			if reporting.Err() != nil {
				return nil //nolint:nilerr // that is how it ends
			}
			return err
		})
	}
	err := try(func() { b.timeMisses(ctx, sys, p, "three reports", codes[len(codes)/2:]) })
	stop()
	check(err, reports.Wait())
}

// timeMisses visits links that the PoP does not hold, one after another, and deletes every fifth.
func (b *bench) timeMisses(ctx context.Context, sys *system, p *pop, beside string, codes []string) {
	var misses, deletions []float64
	for i, end := 0, time.Now().Add(b.Duration); time.Now().Before(end); i++ {
		time.Sleep(5 * time.Millisecond)
		began := time.Now()
		status, header, _ := fetch(ctx, http.MethodGet, "http://"+p.listen+"/"+codes[i], "", "")
		misses = append(misses, milliseconds(time.Since(began)))
		if status != http.StatusFound || header.Get("X-Cache") == "HIT" {
			failf("/%s gave %d, with %v", codes[i], status, header)
		}
		if i%5 == 0 {
			began = time.Now()
			reply := call[struct{ Purge struct{ Confirmed []string } }](ctx, sys, http.MethodDelete, "/v1/urls/"+codes[i]+"?wait=5s", "")
			deletions = append(deletions, milliseconds(time.Since(began)))
			if len(reply.Purge.Confirmed) != 1 {
				failf("the deletion of %s was not confirmed", codes[i])
			}
		}
	}
	for _, q := range []float64{0.5, 0.99} {
		b.report.add(fmt.Sprintf("beside %s: a miss, p%.0f ms", beside, 100*q), quantile(misses, q), target{})
		b.report.add(fmt.Sprintf("beside %s: a deletion and its receipt, p%.0f ms", beside, 100*q), quantile(deletions, q), target{})
	}
}
