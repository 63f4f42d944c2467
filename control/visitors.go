package control

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/unknown"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/cluster/peers"
	"github.com/edgehop/edgehop/control/internal/fleet/broker"
	"github.com/edgehop/edgehop/control/internal/fleet/geofile"
	"github.com/edgehop/edgehop/shared/visitorkey"
	"github.com/edgehop/edgehop/shared/wire"
)

// visitorKeysCall keeps the other nodes' keys in step, so that any of them can lead next.
const visitorKeysCall peers.Call[wire.VisitorKeys, *wire.VisitorKeys] = "visitor-keys"

func (p *plane) openVisitorKeys(context.Context) error {
	p.visitorKeys = visitorkey.Open(p.dir.Join(visitorkey.File), p.Log)
	p.workers = append(p.workers, func(ctx context.Context) error { return p.visitorKeys.Run(ctx, keyLeader{p}) })
	return nil
}

func (p *plane) openGeoIP(ctx context.Context) (err error) {
	p.geoIP, err = geofile.Open(ctx, geofile.Config{
		Store: p.store, Assets: p.assets, Dir: p.dir.Join("geoip"), HTTP: new(http.Client), Now: time.Now, Log: p.Log,
	})
	if err != nil {
		return err
	}
	p.watch.AddSlow(p.geoIP.Section)
	p.workers = append(p.workers, p.geoIP.Mend)
	p.duties = append(p.duties, p.geoIP.Follow)
	return nil
}

// knowsCountries reports whether any PoP can tell where a visitor is.
func (p *plane) knowsCountries() bool { return p.geoIP.Offered() || p.fleet.LocatesItself() }

func (p *plane) openUnknownCodes(context.Context) error {
	p.unknownCodes = unknown.New(unknown.Config{Store: p.bareStore, Domains: p.domains, Resolve: p.links.Resolve, Now: time.Now, Log: p.Log})
	p.workers = append(p.workers, p.unknownCodes.Run)
	return nil
}

// settleVisitorKeys adds the leader's side of it to its work.
func (p *plane) settleVisitorKeys(work *jobs.List) error {
	p.visitorKeys.Settle(new(wire.VisitorKeys))
	forPoP := func(_ context.Context, _ string, held *wire.VisitorKeys) ([]byte, error) {
		return wire.Encode(p.visitorKeys.Settle(held)), nil
	}
	forNode := func(_ context.Context, held wire.VisitorKeys) (*wire.VisitorKeys, error) {
		return p.visitorKeys.Settle(&held), nil
	}
	return errors.Join(
		work.Add(broker.Listen(p.broker.Main, wire.TopicVisitorKeys, fewWorkers, p.Log, forPoP)),
		work.Add(visitorKeysCall.Serve(p.broker.Main, forNode)),
	)
}

// keyLeader is the leading node, as another node's visitorkey.Keeper sees it.
type keyLeader struct{ *plane }

func (p keyLeader) Connected() bool { return p.shared() && !p.node.Leads() }

func (p keyLeader) VisitorKeys(ctx context.Context, held *wire.VisitorKeys) (*wire.VisitorKeys, error) {
	return visitorKeysCall.Ask(ctx, p.broker.Main, *held)
}
