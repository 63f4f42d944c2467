package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/clicks/listing"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
)

const (
	clicksPage = 1000
	// followPause lies between two polls that find nothing, and followRetry follows one that fails.
	followPause = 500 * time.Millisecond
	followRetry = 2 * time.Second
)

type clicksCommand struct {
	Follow bool   `short:"f" help:"Go on printing clicks as they arrive. It starts now, unless --from or --cursor is given."`
	From   string `placeholder:"WHEN" help:"From a date (2030-01-01), a time (2030-01-01T12:00:00Z) or so long ago (1h). By default, the oldest click that is kept."`
	To     string `placeholder:"WHEN" help:"Up to then; a date is included."`
	Zone   string `name:"tz" placeholder:"ZONE" help:"The time zone of dates, and of the times that are printed. By default, this machine's."`
	Cursor string `help:"Go on from where an earlier run stopped."`
	Limit  int    `placeholder:"N" env:"EDGEHOP_CLICKS_LIMIT" help:"Stop after so many clicks. By default, at the last."`
	filterFlags
	clientFlags
}

func (*clicksCommand) Help() string {
	return `Clicks come in order of arrival, one to a line; with --json, as JSON Lines. The cursor to go on from is printed to standard error at the end. Examples:

  edgehop clicks --follow
  edgehop clicks --follow --tag spring --trigger qr
  edgehop clicks --from 2030-01-01 --to 2030-01-31 --json > january.jsonl`
}

func (c *clicksCommand) Validate() error {
	if c.Limit < 0 {
		return errors.New("--limit cannot be negative")
	}
	return nil
}

func (c *clicksCommand) Run(ctx context.Context) error {
	q := api.ClickQuery{From: c.From, To: c.To, Zone: cmp.Or(c.Zone, localZone()), Cursor: c.Cursor}
	q.Filters = c.filters()
	zone, err := time.LoadLocation(q.Zone)
	if err != nil {
		return fmt.Errorf("--tz: %q is not an IANA time zone, such as Europe/Lisbon", q.Zone)
	}
	if c.Follow && c.From == "" && c.Cursor == "" {
		q.Cursor = listing.Latest
	}
	// A start such as "1h" must not move on while the pages are read.
	if from, _, err := (stats.Query{From: q.From, Zone: q.Zone}).Bounds(time.Now()); err == nil && !from.IsZero() {
		q.From = from.UTC().Format(time.RFC3339Nano)
	}
	err = c.list(ctx, &q, zone)
	if q.Cursor != "" && q.Cursor != listing.Latest && q.Cursor != c.Cursor {
		fmt.Fprintf(os.Stderr, "\nTo go on from here, add --cursor %s\n", q.Cursor)
	}
	return err
}

// list moves q's cursor past each page that it has printed.
func (c *clicksCommand) list(ctx context.Context, q *api.ClickQuery, zone *time.Location) error {
	server := c.client()
	printed := 0
	for first := true; c.Limit == 0 || printed < c.Limit; first = false {
		q.Limit = min(cmp.Or(max(c.Limit-printed, 0), clicksPage), clicksPage)
		page, err := fetchClicks(ctx, server, *q, c.Follow && !first)
		if c.Follow && ctx.Err() != nil {
			return nil //nolint:nilerr // an interrupt is how following ends
		}
		if err != nil {
			return err
		}
		if err := c.print(page, zone); err != nil {
			return err
		}
		printed += len(page.Clicks)
		q.Cursor = page.NextCursor
		if !page.More && (!c.Follow || !jobs.Pause(ctx, followPause)) {
			return nil
		}
	}
	return nil
}

// fetchClicks, if it is patient, outlasts a server that is away or busy.
func fetchClicks(ctx context.Context, server *client.Client, q api.ClickQuery, patient bool) (*api.ClickPage, error) {
	for warned := false; ; warned = true {
		page, err := server.Clicks(ctx, q)
		refusal, refused := errors.AsType[*api.Problem](err)
		final := refused && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests
		if err == nil || !patient || final || ctx.Err() != nil {
			return page, err
		}
		if !warned {
			fmt.Fprintf(os.Stderr, "Will keep trying: %v\n", err)
		}
		jobs.Pause(ctx, followRetry)
	}
}

func (c *clicksCommand) print(page *api.ClickPage, zone *time.Location) error {
	if page.Missed {
		fmt.Fprintln(os.Stderr, "Some clicks may be missing here: this node's archive lacks them. Give all control nodes the same --archive, and none --no-archive.")
	}
	out := bufio.NewWriter(os.Stdout)
	encoder := json.NewEncoder(out)
	for i := range page.Clicks {
		if !c.JSON {
			fmt.Fprintln(out, clickLine(&page.Clicks[i], zone))
		} else if err := encoder.Encode(&page.Clicks[i]); err != nil {
			return err
		}
	}
	return out.Flush()
}

// clickLine has the time, the link, and whatever else is known.
func clickLine(c *listing.Click, zone *time.Location) string {
	cells := []string{c.Time.In(zone).Format(time.DateTime), c.ShortURL}
	add := func(label string, parts ...string) {
		if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
			cells = append(cells, label+strings.Join(parts, "/"))
		}
	}
	if c.Bot {
		add("", "bot")
	}
	if c.Trigger == "qr" {
		add("", "QR scan")
	}
	add("", c.Country, c.City)
	add("", c.Device, c.OS, c.Browser, c.App)
	add("from ", c.Referrer)
	add("utm ", c.UTMSource, c.UTMMedium, c.UTMCampaign)
	add("to ", c.Destination)
	return plainCell(strings.Join(cells, "  "))
}
