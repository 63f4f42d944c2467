package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/scripts/internal/standin"
	"github.com/edgehop/edgehop/shared/click"
)

// intake sends 35,000 clicks a second for a minute to a control plane on one core.
func (b *bench) intake(ctx context.Context, sys *system) {
	const perSecond, seconds, senders = 35_000, 60, 5
	sys.startControl(ctx, serverCore)
	cpuBefore, _ := sys.control.usage()
	group, groupCtx := errgroup.WithContext(ctx)
	popularity := newZipf(len(b.codes))
	began := time.Now().Add(2 * time.Second)
	for n := range senders {
		s := sys.newSender(ctx, fmt.Sprint("pop", n))
		defer s.Close()
		links := popularity.draws(perSecond * seconds / senders)
		group.Go(step(func() { s.send(b.codes, links, began, time.Second*senders/perSecond) }))
	}

	// Behind is the age of the oldest click that is due and not yet counted.
	var behind, resident float64
	group.Go(step(func() {
		sys.control.await(groupCtx, func() {
			time.Sleep(250 * time.Millisecond)
			m := scrape(groupCtx, sys.admin)
			behind = max(behind, time.Since(began).Seconds()-m["edgehop_clicks_counted_total"]/perSecond)
			resident = max(resident, m["process_resident_memory_bytes"]/1e6)
			sys.wantCounted(groupCtx, perSecond*seconds)
		})
	}))
	check(group.Wait())
	cpuAfter, _ := sys.control.usage()
	if shown := sys.counted(ctx); shown != perSecond*seconds {
		failf("the API shows %d clicks", shown)
	}
	b.report.add("35,000 clicks a second: most seconds behind", behind, atMost(30))
	b.report.add("35,000 clicks a second: CPU-seconds for the minute", cpuAfter-cpuBefore, target{})
	b.report.add("35,000 clicks a second: peak resident memory, MB", resident, target{})
}

// send paces clicks as a PoP does: a batch four times a second, or a larger one
// after a wait. The links were the first to be made, so their numbers are their IDs
// but for the order of concurrent batches.
func (s *sender) send(codes []string, links []int, began time.Time, interval time.Duration) {
	for sent := 0; sent < len(links); {
		time.Sleep(250 * time.Millisecond)
		for due := min(int(time.Since(began)/interval), len(links)); sent < due; sent++ {
			s.add(uint64(links[sent]), codes[links[sent]], began.Add(time.Duration(sent)*interval))
		}
		check(s.Flush())
	}
}

// sender joins as a PoP, and ships made-up clicks: more varied than wrk's, and at any time.
type sender struct {
	*standin.PoP
	referrers, countries, agents *zipf
	hosts, cities                []string
}

func (s *system) newSender(ctx context.Context, name string) *sender {
	token := s.invite(ctx, name)
	out := &sender{referrers: newZipf(1000), countries: newZipf(200), agents: newZipf(60), hosts: []string{""}}
	for i := range 999 {
		out.hosts = append(out.hosts, fmt.Sprintf("www.referrer%d.example", i))
		out.cities = append(out.cities, fmt.Sprint("City ", i))
	}
	out.PoP = must(standin.Join(token))
	return out
}

// add makes up a click. One in ten is a bot's, and one link in four has UTM values.
func (s *sender) add(id uint64, code string, at time.Time) {
	country := s.countries.draw()
	agent := s.agents.draw()
	c := click.Click{
		Time: at.UnixMilli(), Link: id, Referrer: s.hosts[s.referrers.draw()], Country: string([]byte{byte('A' + country/26), byte('A' + country%26)}),
		Agent: click.Agent{
			Bot:     s.agents.random.IntN(10) == 0,
			Device:  []string{"mobile", "desktop", "tablet"}[agent%3],
			OS:      []string{"Android", "iOS", "Windows", "macOS"}[agent%4],
			Browser: []string{"Chrome", "Safari", "Firefox", "Edge", "Samsung Browser"}[agent%5],
		},
	}
	c.City = s.cities[(country*7+agent)%len(s.cities)]
	c.Visitor = 1 + s.agents.random.Uint64N(1<<48-1)
	if id%4 == 0 {
		c.UTMSource = c.Browser
		c.UTMMedium = c.Device
		c.UTMCampaign = code
	}
	check(s.Add(&c, code))
}
