package linkpages

import (
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
)

// A list waits for the totals of up to quickTotals links. Its page then fetches those of up to fullTotals.
const quickTotals, fullTotals = 1000, 50_000

type totals struct {
	catalog.Summary
	// RestPath gives fuller totals, if there may be any.
	RestPath string
}

func (p *pages) firstTotals(c *dashboard.Call, filter dashboard.Form) (totals, error) {
	sum, err := p.Catalog.Summarize(c.Context(), c.Actor, queryOf(c, filter), quickTotals)
	first := totals{Summary: sum}
	if sum.More {
		first.RestPath = "/links/totals?" + filter.Encode()
	}
	return first, err
}

func (p *pages) showTotals(c *dashboard.Call) error {
	sum, err := p.Catalog.Summarize(c.Context(), c.Actor, queryOf(c, dashboard.Form{Values: listParameters(c)}), fullTotals)
	if err != nil {
		return err
	}
	return p.totals.Fragment(c, totals{Summary: sum})
}
