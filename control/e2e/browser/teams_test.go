package browser

import (
	"net/http"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/testkit"
)

func (w formWalk) teams() {
	w.open("/settings/people")
	w.fill("#field-name", "typo@example.com")
	w.send("/settings/people", "Copy this link now.")
	w.open("/settings/people/typo@example.com")
	w.send("/withdraw", "Withdrew the invitation")

	w.open("/settings/teams")
	w.fill("[name=name]", "sales")
	w.send("/settings/teams", "Added the team sales.")
	w.fill("[name=account]", "admin")
	w.send("/join", "admin is in the team.")
	w.send("/leave", "admin is out of the team.")
	w.fill("[name=groups]", "Sales")
	w.relay.sendTwice(w.tab, ".card-foot button", http.StatusOK, "Saved.")
	w.sendBare("/settings/domains/"+testkit.Must(w.api.Domains(w.t.Context())).Domains[0].Name+"/teams", http.StatusOK, "Everyone may make links")

	w.open("/link/" + w.create(api.NewLink{Destination: w.destination + "/prices"}).ShortCode)
	w.send("/move", "The link now belongs to sales.")
	w.open("/settings/handover?from=sales")
	eval[string](w.tab, `document.querySelector("[name=to]").value = "admin"`)
	w.send("/handover", "Handed 1 link of sales to admin.")
	w.open("/settings/teams/sales")
	w.send("/remove", "Removed the team sales.")
}

// furnishTeam gives the pages for teams something to show.
func (s *system) furnishTeam() {
	s.t.Helper()
	_, err := s.api.AddTeam(s.t.Context(), api.NewTeam{Name: "sales", Groups: []string{markup("group")}})
	testkit.OK(s.t, err)
	testkit.OK(s.t, s.api.AddMember(s.t.Context(), "sales", "ana@example.com"))
}
