package links_test

import (
	"testing"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/wasm/abi"
)

func TestAVerdictTakesALinkDownOnlyWhileItHasTheDestinationThatWasJudged(t *testing.T) {
	s, ctx := newService(t), t.Context()
	for destination, want := range map[string]abi.State{"https://e.example/": abi.TakenDown, "https://b.example/": abi.Live} {
		seen, err := s.Get(ctx, admin(), links.Ref{Code: s.create(links.Request{})})
		testkit.OK(t, err)
		_, err = s.Edit(ctx, admin(), links.Ref{Code: seen.Code}, link.Patch{Destination: &destination})
		testkit.OK(t, err)
		testkit.OK(t, s.Condemn(ctx, access.Job("scanner"), seen, "Malware"))
		l, err := s.Get(ctx, admin(), links.Ref{Code: seen.Code})
		testkit.OK(t, err)
		if got := l.Record().State; got != want {
			t.Errorf("the link that now leads to %s has state %d, want %d", destination, got, want)
		}
	}
}

func TestTheUseCasesThemselvesRefuseWhatARoleMayNotDo(t *testing.T) {
	s, ctx, owner, reader := newService(t), t.Context(), member(2), member(2)
	reader.Role = store.RoleReadOnly
	results, err := s.try(owner, links.Request{}, "")
	testkit.OK(t, err)
	code, refusals := results[0].Link.Code, map[string]error{}
	_, refusals["a member's takedown"] = s.NewTakedown(owner, "Fraud", false)
	_, refusals["a reader's restore"] = s.Restore(ctx, reader, links.Ref{Code: code})
	_, refusals["a reader's create"] = s.try(reader, links.Request{}, "")
	_, refusals["a reader's edit"] = s.Edit(ctx, reader, links.Ref{Code: code}, link.Patch{Title: new("T")})
	_, refusals["a reader's delete"] = s.Delete(ctx, reader, links.Ref{Code: code})
	for what, err := range refusals {
		if problem.KindOf(err) != problem.Forbidden {
			t.Errorf("%s gave error %v", what, err)
		}
	}
}
