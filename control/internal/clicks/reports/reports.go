// Package reports answers questions about any slice of the clicks, and lists the clicks themselves.
// It knows neither HTTP nor SQL.
//
// It has two sources. Rollups reach back to the first click and cost the same at any size, but know
// nothing of a single click. The archive knows each click, for as long as it is kept.
package reports

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
)

// Config is what reports are made from.
type Config struct {
	Stats   *stats.Service
	Archive Archive
	// NoArchive says that clicks are not being archived.
	NoArchive bool
	Store     Store
	Catalog   *catalog.Catalog
	Links     *links.Service
	Domains   *domains.Service
	Accounts  *accounts.Service
	Now       func() time.Time
	Log       *slog.Logger
}

// Archive is the reading side of an archive.Archive.
type Archive interface {
	Scan(ctx context.Context, q scan.Query) (*scan.Result, error)
	List(ctx context.Context, s scan.Selection, cursor string, limit int) (*archive.Page, error)
	End(ctx context.Context) (string, error)
}

// Store finds the links that a report names.
type Store interface {
	LinksByID(ctx context.Context, ids []uint64) ([]link.Link, error)
	Head(ctx context.Context) (uint64, error)
}

// Service is safe for concurrent use.
type Service struct{ config Config }

// New returns the service.
func New(c Config) *Service { return &Service{config: c} }

// MaxTop is the longest ranked list.
const MaxTop = 1000

// Query asks for a report, in the words of whoever typed it.
type Query struct {
	stats.Query
	Filters Filters
	Detail  Detail
}

// Detail says whether a report that rollups can answer should read the archive too, for its
// visitors and the dimensions that rollups lack.
type Detail string

// The choices. The default is AutoDetail, which reads the archive if that is quick.
const (
	AutoDetail Detail = "auto"
	FullDetail Detail = "full"
	NoDetail   Detail = "none"
)

// Report sums up the clicks of the query's range, less what lies before there was anything to click, or in the future.
type Report struct {
	stats.Timeline
	// Visitors counts each person once for each UTC day on which they came. It is nil if the archive was not read.
	Visitors *uint64
	// Previous is nil if the range has no start, or if the period before cannot be counted whole.
	Previous *Previous
	// Top ranks people's clicks. It lacks the dimensions that are not known.
	Top map[Dimension][]Share
	// Links are the most clicked, in a report that is not about one.
	Links []Ranked
	// Imported are a link's clicks from before it came here. They are given only when nothing narrows its report,
	// and are in no other count.
	Imported uint64
	// Dropped counts the clicks that PoPs have ever said they lost.
	Dropped uint64

	// DataFrom is zero unless clicks before then may be missing from every figure.
	DataFrom time.Time
	// DetailFrom is the same for Visitors, and the dimensions that only the archive has.
	DetailFrom time.Time
	// Notes say, as sentences, what is missing and why.
	Notes []string
}

// Previous sums up the period before a report's.
type Previous struct {
	From, To time.Time
	rollup.Counts
	// Visitors is nil unless those of both periods are known whole.
	Visitors *uint64
}

// Change is the growth from before to now, as a percentage. There is none from zero.
func Change(before, now uint64) (percent float64, ok bool) {
	if before == 0 {
		return 0, false
	}
	return 100 * (float64(now) - float64(before)) / float64(before), true
}

// Share is the clicks of one referrer, country and so on. Its Name, unless that is Other, is a value for its dimension's filter.
type Share struct {
	Name   string
	Clicks uint64
}

// Ranked is a link, with its clicks in the report's range.
type Ranked struct {
	Link link.Link
	rollup.Counts
}

// Overview reports on those of an actor's links that the filters select. Dead links are among them.
func (s *Service) Overview(ctx context.Context, actor access.Actor, q Query) (*Report, error) {
	chosen, err := s.choose(actor, q.Filters)
	if err != nil {
		return nil, err
	}
	report, err := s.report(ctx, chosen, q)
	if err != nil {
		return nil, err
	}
	dropped, err := s.config.Stats.Dropped(ctx)
	for _, clicks := range dropped {
		report.Dropped += clicks
	}
	return report, err
}

// Link reports on one link, which the caller must have found for its actor. If the filters do not select it, there are no clicks.
func (s *Service) Link(ctx context.Context, l *link.Link, q Query) (*Report, error) {
	chosen, err := s.chooseLink(l, q.Filters)
	if err != nil {
		return nil, err
	}
	report, err := s.report(ctx, chosen, q)
	if err != nil {
		return nil, err
	}
	if q.From == "" && q.To == "" && len(chosen.clicks) == 0 && len(chosen.ids) > 0 {
		report.Imported = l.ImportedClicks
	}
	return report, nil
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
