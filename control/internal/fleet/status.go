package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// silence is how long after its last report a PoP counts as disconnected.
	silence = 3 * wire.HeartbeatInterval
	// maxProcesses bounds what is tracked of one token that was given to many.
	maxProcesses = 8
	maxFailure   = 300
	maxRelease   = 80
	maxAddress   = 64
)

type pop struct {
	store.PoP
	// latest is zero until the PoP has reported to this control plane.
	latest heard
	// processes has one entry per data folder. There should be just one, but if a
	// token was copied, a receipt must not rest on the quickest of its users.
	processes map[string]heard
	recent    hitRate
	pace      requestRate
}

type heard struct {
	wire.Status
	at time.Time
}

func newPoP(stored store.PoP) *pop { return &pop{PoP: stored, processes: map[string]heard{}} }

func (r heard) current(now time.Time) bool { return now.Sub(r.at) < silence }

func (p *pop) joined() bool { return !p.LastSeen.IsZero() }

func (p *pop) connected(now time.Time) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.processes)), func(r heard) bool { return r.current(now) })
}

// TakeStatus takes a PoP's status.
func (f *Fleet) TakeStatus(name string, status *wire.Status) {
	now := f.config.Now()
	status.Release = fmt.Sprintf("%.*s", maxRelease, status.Release)
	status.UntrustedProxy = fmt.Sprintf("%.*s", maxAddress, status.UntrustedProxy)
	status.Module.Failure = fmt.Sprintf("%.*s", maxFailure, status.Module.Failure)
	boundSteering(status.Steering)
	f.update(func() {
		if _, parting := f.parting[name]; parting && status.Recovery != nil {
			f.parting[name] = status.Recovery.Ledger.Pages
		}
		p, ok := f.pops[name]
		if !ok || !p.joined() {
			return
		}
		if p.latest.Folder == status.Folder || p.latest.at.IsZero() {
			p.recent.add(p.latest.Traffic, status.Traffic, now.Sub(p.latest.at))
		}
		if p.latest.Folder == status.Folder && !p.latest.at.IsZero() {
			p.pace.add(p.latest.Traffic, status.Traffic, now.Sub(p.latest.at))
		}
		p.latest = heard{*status, now}
		p.LastSeen = now
		p.Level = status.Level
		p.Seq = min(status.Position.Seq, 1<<62)
		maps.DeleteFunc(p.processes, func(_ string, r heard) bool { return !r.current(now) })
		_, known := p.processes[status.Folder]
		switch {
		case status.Leaving:
			delete(p.processes, status.Folder)
		case known:
			p.processes[status.Folder] = p.latest
		case len(p.processes) < maxProcesses:
			p.processes[status.Folder] = p.latest
			if len(p.processes) > 1 {
				f.config.Log.Warn("one token is in use with several data folders: give each PoP its own", "pop", name)
			}
		}
		if _, isNew := p.newContact(); isNew && f.steers() {
			jobs.Wake(f.contactChanged)
		}
	})
}

// View is how a PoP stands.
type View struct {
	Name              string
	Joined, Connected bool
	// Lag counts the changes that the PoP lacks: all of them, until it has a snapshot.
	Lag               uint64
	Entries           int
	Snapshot, Release string
	// Outdated says that it cannot serve all the features of this release.
	Outdated bool
	// UntrustedProxy, if not empty, keeps sending the PoP X-Forwarded-For, and is not believed.
	UntrustedProxy string
	wire.Traffic
	Placement wire.Placement
	// Contact is the latest that is known, and zero if none is.
	Contact wire.Contact
	// Steering is nil unless the PoP is connected, and its release has it. Skew is then how far its clock is ahead.
	Steering *wire.Steering
	Skew     time.Duration
	// Module is nil until the PoP has reported.
	Module *wire.ModuleStatus
	// HitRate is of recent visits, and nil until there has been one.
	HitRate *float64
	// RequestRate is recent visits to links a second. It is nil unless the PoP is connected, and has reported twice.
	RequestRate         *float64
	CreatedAt, LastSeen time.Time
}

// List returns every unrevoked PoP, by name.
func (f *Fleet) List(ctx context.Context) ([]View, error) {
	head, err := f.config.Head(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the log's head: %w", err)
	}
	now := f.config.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	views := make([]View, 0, len(f.pops))
	for _, name := range slices.Sorted(maps.Keys(f.pops)) {
		p := f.pops[name]
		v := View{
			Name: name, Joined: p.joined(), Connected: p.connected(now), Lag: head - min(head, p.Seq),
			Entries: p.latest.Entries, Release: p.latest.Release, Outdated: p.below(wire.OwnLevel), CreatedAt: p.CreatedAt, LastSeen: p.LastSeen,
			Traffic: p.latest.Traffic, HitRate: p.recent.value(), Placement: p.Placement, Contact: p.Contact,
		}
		if !p.latest.at.IsZero() {
			v.Module = new(p.latest.Module)
		}
		if v.Connected {
			v.RequestRate = p.pace.value()
			v.UntrustedProxy = p.latest.UntrustedProxy
		}
		if s := p.latest.Steering; s != nil && v.Connected {
			v.Contact = s.Contact
			v.Steering = s
			v.Skew = time.UnixMilli(s.Clock).Sub(p.latest.at)
		}
		undone := p.latest.Position.Term != f.config.Term() && p.Seq > head // by a restore
		if hasSnapshot := p.latest.Snapshot != (wire.Manifest{}); hasSnapshot && !undone {
			v.Snapshot = p.latest.Snapshot.Hash.String()
		} else if !p.latest.at.IsZero() {
			v.Lag = head
		}
		views = append(views, v)
	}
	return views, nil
}

// Collector exports how each PoP stands. Its one label is bounded by the number of PoPs.
func (f *Fleet) Collector() prometheus.Collector {
	describe := func(name, help string) *prometheus.Desc { return prometheus.NewDesc(name, help, []string{"pop"}, nil) }
	connected := describe("edgehop_fleet_connected", "1 while the PoP is reporting.")
	lag := describe("edgehop_fleet_lag", "Changes that the PoP lacks.")
	entries := describe("edgehop_fleet_entries", "Links that the PoP holds.")
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		views, err := f.List(context.Background())
		if err != nil {
			out <- prometheus.NewInvalidMetric(lag, err)
		}
		for _, v := range views {
			reporting := 0.0
			if v.Connected {
				reporting = 1
			}
			out <- prometheus.MustNewConstMetric(connected, prometheus.GaugeValue, reporting, v.Name)
			out <- prometheus.MustNewConstMetric(lag, prometheus.GaugeValue, float64(v.Lag), v.Name)
			out <- prometheus.MustNewConstMetric(entries, prometheus.GaugeValue, float64(v.Entries), v.Name)
		}
	})
}
