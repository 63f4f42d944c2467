package e2e

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/testkit"
)

// Promise 1: links last, and no code is used twice.

func TestLinksSurviveARestartOfTheControlPlane(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	codes := []string{c.shorten(lunch), c.alias("menu", lunch), c.create(api.NewLink{Destination: lunch, Random: true})}

	c.restartControl()

	for _, code := range codes {
		link, err := c.api.Link(t.Context(), code)
		testkit.OK(t, err)
		if link.Destination != lunch {
			t.Errorf("%s leads to %s, want %s", code, link.Destination, lunch)
		}
	}
	c.wantFreshCodes(codes)
}

func TestASurvivingPoPKeepsARestoreFromIssuingACodeTwice(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	c.gates.stopClock.Store(true) // so that the PoP's mark is the only guard
	backup := c.backUp()
	forgotten := c.issueCodes()
	c.awaitSynced()
	c.pop("lis").stop()

	c.restore(backup)
	c.pop("lis").start()
	c.awaitSynced()

	c.wantFreshCodes(forgotten)
}

func TestTheClockKeepsARestoreFromIssuingACodeTwice(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	backup := c.backUp()
	forgotten := c.issueCodes()

	c.restore(backup)

	c.wantFreshCodes(forgotten)
}

func TestADeadCodeIsNeverReused(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	dead := []string{c.shorten(lunch), c.alias("menu", lunch)}
	for _, code := range dead {
		c.delete(code)
	}

	c.restartControl()

	// An owner may make their own alias again, but not a generated code.
	stranger := c.member("eve")
	for _, attempt := range []struct {
		by   *cluster
		code string
	}{{c, dead[0]}, {stranger, dead[0]}, {stranger, dead[1]}} {
		code := attempt.code
		_, err := attempt.by.api.Create(t.Context(), api.NewLink{Destination: dinner, CustomAlias: code})
		if refusal, ok := errors.AsType[*api.Problem](err); !ok || refusal.Status != http.StatusConflict {
			t.Errorf("claiming the dead code %s gave %v, want a 409", code, err)
		}
	}
}

func (c *cluster) issueCodes() []string {
	c.t.Helper()
	return []string{c.shorten(lunch), c.shorten(dinner), c.shorten(supper)}
}

func (c *cluster) wantFreshCodes(used []string) {
	c.t.Helper()
	for _, code := range c.issueCodes() {
		if slices.Contains(used, code) {
			c.t.Errorf("the code %s was issued twice", code)
		}
	}
}
