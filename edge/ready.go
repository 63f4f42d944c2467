package edge

import (
	"context"
	"time"
)

const (
	// catchUpTime is how long after a restart in place a readiness check waits for the PoP to catch up.
	catchUpTime = 2 * time.Second
	readyPause  = 10 * time.Millisecond
)

// patientUntil has a readiness check that fails before a deadline wait for it to pass. A check that
// waited out a restart is the first to be answered, and its failure would take a sound PoP out of a load balancer.
func patientUntil(deadline time.Time, ready func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for {
			err := ready(ctx)
			if err == nil || !time.Now().Before(deadline) {
				return err
			}
			select {
			case <-time.After(readyPause):
			case <-ctx.Done():
				return err
			}
		}
	}
}
