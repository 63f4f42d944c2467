package resolver

import (
	"net/http"

	"github.com/edgehop/edgehop/shared/scheme"
)

// checkDestination refuses a redirect, if there is one, to a destination that is blocked or whose scheme
// is not allowed. It returns false if only the control plane can tell, and mayAsk is false.
func (r *Resolver) checkDestination(a *Answer, destination []byte, mayAsk bool) bool {
	if len(a.Location) == 0 {
		return true
	}
	var blocked, known bool
	switch {
	case a.table.Schemes.Allows(destination):
		blocked, known = r.config.Guard.Check(destination)
	case scheme.IsApp(destination):
		// It may have been allowed a moment ago.
	default:
		a.refuse(http.StatusGone)
		return true
	}
	if !known {
		if !mayAsk {
			return false
		}
		var err error
		a.Asked = true
		if blocked, err = r.config.Guard.Ask(destination); err != nil {
			a.refuse(http.StatusServiceUnavailable)
		}
	}
	if blocked {
		a.refuse(http.StatusGone)
	}
	return true
}
