package main

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/edgehop/edgehop/scripts/internal/standin"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/poplink"
)

// shipHistory makes up a region's clicks until now. A link has none from before it was made.
func shipHistory(token string, r *region, links []sample) error {
	pop, err := standin.Join(token)
	if err != nil {
		return err
	}
	defer pop.Close()
	records := map[string]*poplink.Record{}
	for _, l := range links {
		if records[l.Code], err = pop.Record(l.Code); err != nil {
			return err
		}
	}
	now := time.Now()
	for at := now.AddDate(0, 0, -historyDays); at.Before(now); at = at.Add(r.pause(at)) {
		l := pick(links)
		v := r.visitor()
		if at.Before(l.CreatedAt) {
			continue
		}
		c := click.Click{
			Time: at.UnixMilli(), Link: records[l.Code].ID, Owner: records[l.Code].Owner,
			Referrer: v.referrer, Country: v.country, Agent: v.agent, Visitor: v.person,
			UTMSource: v.source, UTMMedium: v.medium, UTMCampaign: v.campaign, QR: v.referrer == "" && v.agent.Device == "mobile" && rand.IntN(3) == 0,
		}
		if l.chosen != nil {
			c.Destination = l.chosen(v)
		}
		if err := pop.Add(&c, l.Code); err != nil {
			return err
		}
	}
	return pop.Flush()
}

// pause is the time to the next click, which is longer at night and at weekends.
func (r *region) pause(at time.Time) time.Duration {
	at = at.UTC()
	rate := 1.3 + math.Cos(float64(at.Hour()-r.noon)*math.Pi/12)
	if day := at.Weekday(); day == time.Saturday || day == time.Sunday {
		rate *= 0.6
	}
	return time.Duration(rand.ExpFloat64() / rate * float64(30*time.Second))
}
