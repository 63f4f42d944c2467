package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/synthetic"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/links/codes"
)

const (
	dayMillis = 24 * 60 * 60 * 1000
	// batchMillis is how often a PoP ships its clicks.
	batchMillis = 250
)

var pops = []string{"lis", "nrt", "iad", "fra", "gru"}

// fillArchive writes each day as compaction would leave it, in one file.
func (c *command) fillArchive(ctx context.Context, codec *codes.Codec, links int) error {
	if c.Days < 1 || links == 0 || c.Clicks < c.Days || c.Clicks/c.Days >= archive.FileRows {
		return fmt.Errorf("--clicks needs some links, and from 1 to %d clicks a day", archive.FileRows)
	}
	files := objects.Folder(filepath.Join(c.Dir, "archive"))
	traffic := synthetic.New(1, links)
	first := time.Now().UnixMilli()/dayMillis - int64(c.Days)
	for n := range c.Days {
		day := first + int64(n)
		rows := rowsOfDay(traffic, codec, day, c.Clicks*(n+1)/c.Days-c.Clicks*n/c.Days)
		if err := errors.Join(synthetic.Put(ctx, files, day, rows), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func rowsOfDay(traffic *synthetic.Traffic, codec *codes.Codec, day int64, clicks int) iter.Seq[table.Row] {
	// Each number is a link, a time and a PoP, so that sorting them gives the order of the file.
	order := make([]uint64, clicks)
	for i := range order {
		order[i] = (traffic.Link()*dayMillis+traffic.Uint64N(dayMillis))*uint64(len(pops)) + traffic.Uint64N(uint64(len(pops)))
	}
	slices.Sort(order)
	return func(yield func(table.Row) bool) {
		var row table.Row
		for i, number := range order {
			pop := number % uint64(len(pops))
			number /= uint64(len(pops))
			c := traffic.Click(day*dayMillis+int64(number%dayMillis), number/dayMillis)
			code := row.Code
			if i == 0 || int64(c.Link) != row.LinkID {
				code = codec.Encode(c.Link)
			}
			row = table.RowOf(&c, code, pops[pop], (c.Time/batchMillis+1)*batchMillis+int64(pop))
			if !yield(row) {
				return
			}
		}
	}
}
