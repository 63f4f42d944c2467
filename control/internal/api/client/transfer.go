package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/backup"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
)

// Import streams a file to the server, and passes watch each step of progress and each refusal.
func (c *Client) Import(ctx context.Context, file io.Reader, s api.ImportSettings, watch func(api.ImportEvent) error) (*transfer.Summary, error) {
	events, err := c.stream(ctx, http.MethodPost, "/v1/import"+queryOf(importQuery(s)), file, api.JSONLines)
	if err != nil {
		return nil, err
	}
	defer events.Close()
	const resume = "the links so far are kept, and the same command imports the rest"
	for decoder := json.NewDecoder(events); ; {
		var event api.ImportEvent
		switch err := decoder.Decode(&event); {
		case err != nil:
			return nil, fmt.Errorf("the import was cut off (%w): %s", err, resume)
		case event.Error != nil:
			return nil, fmt.Errorf("%w; %s", event.Error, resume)
		case event.Summary != nil:
			return event.Summary, nil
		}
		if err := watch(event); err != nil {
			return nil, err
		}
	}
}

func importQuery(s api.ImportSettings) url.Values {
	return url.Values{
		"dryRun": {strconv.FormatBool(s.DryRun)}, "domain": {s.Domain}, "dates": {s.Dates}, "tz": {s.Zone}, "encoding": {s.Encoding},
		"owner": {s.Owner}, "sheet": {s.Sheet}, "site": {s.Site}, "shortColumn": {s.ShortColumn}, "destinationColumn": {s.DestinationColumn},
	}
}

// Export streams every link to out. It fails unless the whole file has arrived.
func (c *Client) Export(ctx context.Context, format formats.Format, out io.Writer) error {
	return c.ExportSome(ctx, api.ExportQuery{}, format, out)
}

// ExportSome is Export for the links that a query selects.
func (c *Client) ExportSome(ctx context.Context, q api.ExportQuery, format formats.Format, out io.Writer) error {
	query := filterQuery(q.LinkFilter)
	query.Set("format", string(format))
	query.Set("sort", q.Order)
	query.Set("includeDeleted", q.IncludeDeleted)
	file, err := c.stream(ctx, http.MethodGet, "/v1/export"+queryOf(query), nil, format.ContentType())
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(out, file); err != nil {
		return fmt.Errorf("the export was cut off, and what has been written is not all of it: %w", err)
	}
	return nil
}

// Backup streams a backup to out. It fails unless all of it has arrived, and is sound. watch may be nil.
func (c *Client) Backup(ctx context.Context, out io.Writer, watch backup.Watcher) (*backup.Summary, error) {
	return c.backup(ctx, "", out, watch)
}

// BackupWithoutArchive is Backup less the raw clicks.
func (c *Client) BackupWithoutArchive(ctx context.Context, out io.Writer, watch backup.Watcher) (*backup.Summary, error) {
	return c.backup(ctx, "?skipArchive=true", out, watch)
}

func (c *Client) backup(ctx context.Context, query string, out io.Writer, watch backup.Watcher) (*backup.Summary, error) {
	file, err := c.stream(ctx, http.MethodPost, "/v1/backup"+query, nil, api.BackupType)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return backup.Check(ctx, io.TeeReader(file, out), watch)
}
