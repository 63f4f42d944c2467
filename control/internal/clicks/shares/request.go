package shares

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	maxName        = 100
	maxFilterBytes = 4000
	defaultRange   = "30d"
)

// Ranges are the periods that move with the clock.
func Ranges() []string { return []string{"live", "24h", "7d", defaultRange, "90d", "all"} }

// Request says which report to share.
type Request struct {
	// Name is the report's heading.
	Name string
	// Link has no Code unless the report is on one link.
	Link    links.Ref
	Filters reports.Filters
	// Range is one of Ranges, unless From and To are dates. With neither it is 30d.
	Range, From, To string
	// Zone is an IANA name. Empty is UTC.
	Zone string
}

// FiltersOf returns those of a share.
func FiltersOf(share *store.Share) reports.Filters {
	parameters, _ := url.ParseQuery(share.Filters) // check wrote them
	return reports.FiltersIn(parameters)
}

// check returns the report's part of a share.
func (s *Service) check(ctx context.Context, actor access.Actor, r Request) (store.Share, error) {
	share := store.Share{
		Name: strings.TrimSpace(r.Name), Filters: r.Filters.Parameters().Encode(),
		Range: r.Range, From: r.From, To: r.To, Zone: cmp.Or(r.Zone, "UTC"),
	}
	if share.Name == "" {
		return share, problem.New(problem.InvalidRequest, "a shared report needs a name, which is its heading").In("name")
	}
	if refusal := problem.CheckLine("the name", share.Name, maxName); refusal != nil {
		return share, refusal.In("name")
	}
	if len(share.Filters) > maxFilterBytes {
		return share, problem.New(problem.InvalidRequest, "the filters take %d bytes, and the limit is %d", len(share.Filters), maxFilterBytes).In("filters")
	}
	if r.Range == "" && r.From == "" && r.To == "" {
		share.Range = defaultRange
	}
	if err := checkPeriod(&share, s.config.Now()); err != nil {
		return share, err
	}
	subject, err := s.subject(ctx, actor, r.Link, r.Filters)
	if subject.Link != nil {
		share.Domain = subject.Link.Domain
		share.Code = subject.Link.Code
	}
	return share, err
}

func checkPeriod(share *store.Share, now time.Time) error {
	from, fromErr := time.Parse(time.DateOnly, share.From)
	_, toErr := time.Parse(time.DateOnly, share.To)
	switch {
	case share.Range != "" && (share.From != "" || share.To != ""):
		return problem.New(problem.InvalidRequest, "give either a range, or from and to").In("range")
	case share.Range != "" && !slices.Contains(Ranges(), share.Range):
		return problem.New(problem.InvalidRequest, "the range is %.40q, and must be one of %s", share.Range, strings.Join(Ranges(), ", ")).In("range")
	case share.Range == "" && (fromErr != nil || toErr != nil || from.Year() < 2000):
		return problem.New(problem.InvalidRequest, "from and to must both be dates, such as 2030-01-31, from the year 2000 on").In("from")
	}
	window, err := stats.Query{From: share.From, To: share.To, Zone: share.Zone}.Window(now)
	if err == nil {
		share.Zone = window.Zone.String()
	}
	return err
}

func (s *Service) subject(ctx context.Context, actor access.Actor, ref links.Ref, filters reports.Filters) (subject reports.Subject, err error) {
	subject = reports.Subject{Actor: actor, Filters: filters}
	if ref.Code != "" {
		if subject.Link, err = s.config.Links.Get(ctx, actor, ref); err != nil {
			return subject, err
		}
	}
	return subject, s.config.Reports.Check(subject)
}
