//go:build linux

package regions

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

const (
	// limit is how long after a fault an answer may still name its PoP. Lookups go on for a while past it.
	limit    = 10 * time.Second
	watchFor = limit + 2*time.Second
	pause    = 100 * time.Millisecond
	// stubTimeout is as long as the C library waits for a resolver.
	stubTimeout = 5 * time.Second
)

// lookup is one way in which a region's visitors find a short domain.
type lookup struct {
	from           *region
	resolver, host string
}

func (l lookup) String() string {
	return fmt.Sprintf("%s from %s through %s", l.host, l.from.name, l.resolver)
}

func (w *world) lookups() (all []lookup) {
	for _, r := range w.regions() {
		for _, host := range []string{apex, byCNAME} {
			all = append(all, lookup{r, r.visitors.address(), host}, lookup{r, sharedAt, host})
		}
	}
	return all
}

func (l lookup) ask(qtype uint16) (*dns.Msg, error) {
	ctx := l.from.visitors.t.Context()
	conn, err := l.from.visitors.dial(ctx, "udp", l.resolver+":53")
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	reply, _, err := (&dns.Client{Timeout: stubTimeout}).ExchangeWithConnContext(ctx, new(dns.Msg).SetQuestion(l.host+".", qtype), &dns.Conn{Conn: conn})
	return reply, err
}

// addresses fails if there are none.
func (l lookup) addresses() (found []string, err error) {
	reply, err := l.ask(dns.TypeA)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l, err)
	}
	for _, record := range reply.Answer {
		if a, ok := record.(*dns.A); ok {
			found = append(found, a.A.String())
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: the answer is empty:\n%s", l, reply)
	}
	return found, nil
}

// awaitOwnPoPs waits until every region's visitors get their own PoP, and no other.
func (w *world) awaitOwnPoPs() {
	w.t.Helper()
	processtest.Await(w.t, "each region to get its own PoP", func() bool {
		time.Sleep(pause)
		return !slices.ContainsFunc(w.lookups(), func(l lookup) bool {
			return !slices.Equal(testkit.Get(l.addresses())(w.t), []string{l.from.site.address()})
		})
	})
}

// wantLeftOut causes a fault, and repeats every lookup. None may be empty, or name the region's PoP after the limit.
func (w *world) wantLeftOut(r *region, fault string, cause func()) {
	w.t.Helper()
	began := time.Now()
	cause()
	var mu sync.Mutex
	var lastNamed time.Duration
	var answers int
	var looking sync.WaitGroup
	for _, l := range w.lookups() {
		looking.Go(func() {
			for ; time.Since(began) < watchFor; time.Sleep(pause) {
				found, err := l.addresses()
				if err != nil {
					w.t.Errorf("%s: %v", fault, err)
					return
				}
				mu.Lock()
				answers++
				if slices.Contains(found, r.site.address()) {
					lastNamed = time.Since(began)
				}
				mu.Unlock()
			}
		})
	}
	looking.Wait()
	w.t.Logf("%s: %s was last named after %.1f s, in %d answers", fault, r.name, lastNamed.Seconds(), answers)
	if lastNamed > limit {
		w.t.Errorf("%s: that is over %s", fault, limit)
	}
}

// wantStatus has every region's visitors look a link up, and visit it over HTTPS.
func (w *world) wantStatus(link string, want int) {
	w.t.Helper()
	for _, l := range w.lookups() {
		if l.host != apex {
			continue
		}
		for _, address := range testkit.Get(l.addresses())(w.t) {
			if got := w.get(l.from, address+":443", link); got != want {
				w.t.Errorf("%s led to %s, which answered %d and not %d", l, address, got, want)
			}
		}
	}
}
