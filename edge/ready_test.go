package edge

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAReadinessCheckWaitsForACatchUpButNotPastItsDeadline(t *testing.T) {
	for takes, wantReady := range map[time.Duration]bool{0: true, catchUpTime / 2: true, 2 * catchUpTime: false} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := patientUntil(began.Add(catchUpTime), func(context.Context) error {
				if time.Since(began) < takes {
					return errors.New("catching up")
				}
				return nil
			})(t.Context())
			if waited := time.Since(began); (err == nil) != wantReady || waited != min(takes, catchUpTime) {
				t.Errorf("a catch-up of %s gave %v after %s", takes, err, waited)
			}
		})
	}
}
