package accounts_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestALastUseOutlastsARestart(t *testing.T) {
	s := start(t)
	s.whose(s.addKey(store.Admin))
	used := s.clock
	stopped, stop := context.WithCancel(t.Context())
	stop()
	testkit.OK(t, s.SaveKeyUses(stopped, slog.New(slog.DiscardHandler)))
	s.restart()
	testkit.Equal(t, testkit.Get(s.ListKeys(t.Context(), s.admin, store.Admin))(t)[0].UsedAt, used)
}

func TestExpiredKeysMakeWayForNewOnes(t *testing.T) {
	s := start(t)
	_, brief, err := s.AddLimitedKey(t.Context(), s.admin, store.Admin, "brief", accounts.KeyLimits{ExpiresAt: s.clock.Add(time.Minute)})
	testkit.OK(t, err)
	for range 100 {
		s.addKey(store.Admin)
	}
	testkit.Equal(t, s.whose(brief), []string{""})
	testkit.Equal(t, len(s.Keys(store.Admin)), 100)
}
