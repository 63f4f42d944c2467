package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// start times new PoPs, and then restarts with the control plane down. Each PoP has one core.
func (b *bench) start(ctx context.Context, sys *system) (err error) {
	if err := sys.startControl(ctx, loadCore); err != nil {
		return err
	}
	var p *pop
	for round := range b.Rounds {
		began := time.Now()
		if p, err = sys.addPoP(ctx, serverCore, fmt.Sprint("new", round)); err != nil {
			return err
		}
		b.report.add("new PoP: start to holding every link, s", time.Since(began).Seconds(), atMost(10))
		if err := errors.Join(p.wantEntries(ctx, b.Links), p.stop()); err != nil {
			return err
		}
	}
	if err := sys.control.stop(); err != nil {
		return err
	}
	for round := range b.Rounds {
		began := time.Now()
		if err := sys.startPoP(ctx, serverCore, p); err != nil {
			return err
		}
		if err := p.await(ctx, func() error { return b.checkRedirect(ctx, p.listen, round) }); err != nil {
			return err
		}
		b.report.add("PoP: restart to first redirect, s", time.Since(began).Seconds(), atMost(1))
		if err := p.stop(); err != nil {
			return err
		}
	}
	return nil
}
