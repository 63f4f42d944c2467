package signin_test

import (
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestGroupsSetTheTeamsThatFollowThemAndNoOthers(t *testing.T) {
	s := startScripted(t, signin.SSO{Issuer: otherIssuer, Domains: []string{"example.com"}, GroupsClaim: "roles"})
	const ana = "ana@example.com"
	s.add(ana)
	for team, groups := range map[string][]string{"sales": {"Sales EU", "Sales US"}, "ops": {"Ops"}, "chosen": nil} {
		testkit.Get(s.accounts.AddTeam(t.Context(), s.admin, team, groups))(t)
	}
	testkit.OK(t, s.accounts.SetMember(t.Context(), s.admin, "chosen", ana, true))
	for _, step := range []struct{ subject, claims, userInfo, admitted, teams string }{
		{"1", `, "roles": ["Sales US", "chosen", "Other"]`, "", ana, "chosen sales"},
		{"1", `, "roles": "Ops"`, "", ana, "chosen ops"},
		{"someone else", `, "roles": ["Sales EU"]`, "", "", "chosen ops"},
		{"1", `, "roles": 7`, "", "", "chosen ops"},
		{"1", "", "", "", "chosen ops"},
		{"1", "", `{"sub": "1", "roles": ["Sales EU", "Ops"]}`, ana, "chosen ops sales"},
		{"1", `, "groups": ["Ops"]`, `{"sub": "1"}`, ana, "chosen"},
	} {
		s.userInfo = step.userInfo
		admitted := s.as(step.subject, verified(ana)+step.claims)
		teams := s.accounts.NamesOf(testkit.Get(s.accounts.Find(s.admin, ana))(t).Teams)
		if admitted != step.admitted || strings.Join(teams, " ") != step.teams {
			t.Errorf("%+v let in %q, with the teams %q", step, admitted, teams)
		}
	}
}

func TestAnOldNameAndAWithdrawnInvitationLetNobodyIn(t *testing.T) {
	s := startScripted(t, signin.SSO{Issuer: otherIssuer, Domains: []string{"example.com"}})
	s.join("ana@example.com")
	s.edit("ana@example.com", accounts.Settings{Name: new("anna@example.com")})
	testkit.Equal(t, s.as("newcomer", verified("ana@example.com")), "")
	testkit.Equal(t, s.try("ana@example.com", password, address(1)) == "", false)
	s.signIn("anna@example.com", password)
	testkit.Equal(t, s.kind(s.accounts.WithdrawInvitation(t.Context(), s.admin, "anna@example.com", nil)), problem.InUse)

	s.add("guest@example.org")
	link := s.link(s.admin, "guest@example.org")
	testkit.OK(t, s.accounts.WithdrawInvitation(t.Context(), s.admin, "guest@example.org", nil))
	testkit.Equal(t, s.as("guest", verified("guest@example.org")), "")
	s.add("guest@example.org")
	testkit.Equal(t, s.tryLink(link, password), problem.NotFound)
}

func TestAPinIsNotResetFromAPageThatShowedAnother(t *testing.T) {
	s := startScripted(t, signin.SSO{Issuer: otherIssuer})
	ana := s.add("ana@example.com")
	s.as("first", verified(ana.Name))
	shown := testkit.Get(s.Status(t.Context(), ana.ID))(t).Pin
	saw := func(pin string) bool { return pin == shown }
	testkit.OK(t, s.UnpinSeen(t.Context(), s.admin, ana.Name, saw))
	s.as("second", verified(ana.Name))
	testkit.Equal(t, s.kind(s.UnpinSeen(t.Context(), s.admin, ana.Name, saw)), problem.Outdated)
	testkit.Equal(t, s.as("third", verified(ana.Name)), "")
}
