package clickpages

import (
	"maps"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/chart"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/click"
)

// mostExamined is how many sides of a link get a report of their own. The rest show only their clicks.
const mostExamined = 6

// split compares the sides of one A/B rule, as the link has it now.
type split struct {
	// Rule is its number, or 0 if the link has no other split.
	Rule  int
	Sides []side
}

type side struct {
	rank
	label string
	// Weight is the share of the rule's visits that it is set to get.
	Weight float64
	// Visitors, Country, Device and Referrer are empty if the side was not examined.
	Visitors, Country, Device, Referrer string
}

func (p *Pages) compareSides(c *dashboard.Call, r *Report) error {
	oneSide := len(r.subject.Filters[reports.Destination]) > 0
	if !r.OneLink() || oneSide || r.hidesDestinations() || r.Clicks.People == 0 {
		return nil
	}
	examined := 0
	for i, rule := range r.subject.Link.Rules {
		if len(rule.Split) < 2 {
			continue
		}
		sides := r.sidesOf(rule.Split)
		for j := range sides {
			if sides[j].People == 0 || r.Clicks.Visitors == nil || examined == mostExamined {
				continue
			}
			examined++
			if err := p.examine(c, r, &sides[j]); err != nil {
				return err
			}
		}
		r.Splits = append(r.Splits, split{Rule: i + 1, Sides: sides})
	}
	if len(r.Splits) == 1 {
		r.Splits[0].Rule = 0
	}
	if r.showsOnlySides() {
		r.Wide = nil
	}
	return nil
}

// showsOnlySides reports whether the ranking of destinations would repeat the one comparison.
func (r *Report) showsOnlySides() bool {
	return len(r.Splits) == 1 && !slices.ContainsFunc(r.Clicks.Top[reports.Destination], func(share reports.Share) bool {
		return !slices.ContainsFunc(r.Splits[0].Sides, func(s side) bool { return s.label == share.Name })
	})
}

// sidesOf goes by destination, as clicks do, so variants that have the same one are one side.
func (r *Report) sidesOf(variants []rules.Variant) (sides []side) {
	var weights float64
	var people uint64
	for _, v := range variants {
		weights += float64(v.Weight)
		label := string(click.AppendLabel(nil, []byte(v.LongURL)))
		if at := slices.IndexFunc(sides, func(s side) bool { return s.label == label }); at >= 0 {
			sides[at].Weight += float64(v.Weight)
			continue
		}
		share := reports.Share{Name: label}
		if at := slices.IndexFunc(r.Clicks.Top[reports.Destination], func(s reports.Share) bool { return s.Name == label }); at >= 0 {
			share = r.Clicks.Top[reports.Destination][at]
		}
		people += share.Clicks
		sides = append(sides, side{rank: r.rankOf(reports.Destination, share), label: label, Weight: float64(v.Weight)})
	}
	for i := range sides {
		sides[i].Weight /= max(weights, 1)
		sides[i].Share = chart.Percent(sides[i].People, people) / 100
	}
	return sides
}

// examine leaves a side as it is if the archive cannot say all about it.
func (p *Pages) examine(c *dashboard.Call, r *Report, s *side) error {
	narrowed := *r
	narrowed.subject.Filters = maps.Clone(r.subject.Filters)
	narrowed.subject.Filters[reports.Destination] = []string{s.label}
	clicks, _, err := p.read(c, &narrowed, 1)
	if problem.As(err) != nil {
		return nil //nolint:nilerr // the comparison stands without it
	}
	if err != nil || !clicks.DataFrom.IsZero() {
		return err
	}
	narrowed.Clicks = clicks
	leader := func(d reports.Dimension) string {
		if len(clicks.Top[d]) == 0 {
			return ""
		}
		return valueName(d, clicks.Top[d][0].Name)
	}
	s.Visitors = narrowed.Visitors()
	s.Country = leader(reports.Country)
	s.Device = leader(reports.Device)
	s.Referrer = leader(reports.Referrer)
	return nil
}
