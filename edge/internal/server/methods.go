package server

import (
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/edge/internal/resolver"
)

// gateField is in the form of every gate, so that a visitor's answer to one is never taken for a request to pass on.
const gateField = "edgehop-gate"

// settleMethod adjusts the answer to a request that is neither a GET nor a HEAD.
// A 307 or a 308 passes it on. Otherwise only a gate takes one.
func settleMethod(request *fasthttp.Request, v *resolver.Visit, a *resolver.Answer) {
	redirects := len(a.Location) > 0
	answersGate := v.Posted && (a.HasPassword() || request.PostArgs().Has(gateField))
	switch {
	case redirects && resolver.KeepsMethod(a.Status) && !answersGate && !a.Preview:
	case redirects && a.Admitted:
		a.Status = http.StatusSeeOther // a 307 would send the password on
	case redirects, a.Status == http.StatusNotFound, a.Status == http.StatusMethodNotAllowed:
		a.Location = a.Location[:0]
		a.Status = http.StatusMethodNotAllowed
		if !fitsForm(request) {
			a.Status = http.StatusRequestEntityTooLarge
		}
	}
}
