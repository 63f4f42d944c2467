// Package redirect is the built-in module's logic: a pure function from a
// request to a decision. PoPs run it only as compiled into redirect.wasm.
package redirect

import (
	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/placeholder"
)

// permanentAge is how long, in seconds, a browser may keep a 301, 307 or 308 unless
// the link says otherwise. No takedown can reach a browser's cache, so it is short.
const permanentAge = 300

// The statuses are spelled out because net/http would triple the module's size.
const (
	movedPermanently  = 301
	found             = 302
	temporaryRedirect = 307
	permanentRedirect = 308
	notFound          = 404
	gone              = 410
	tooLong           = 414
	withheld          = 451
)

// Decide answers one visit. The Location points into r, or into scratch if it had
// to be put together. With abi.MaxLocation bytes of scratch it allocates nothing.
func Decide(r *abi.Request, scratch []byte) abi.Decision {
	if r.State == abi.Live && r.ExpiresAt == 0 && r.Status == 0 && len(r.Behaviour) == 0 && len(r.Destination) > 0 {
		return abi.Decision{Status: found, Location: r.Destination} // most links, which pay for no option
	}
	return decideWithOptions(r, scratch)
}

func decideWithOptions(r *abi.Request, scratch []byte) abi.Decision {
	var b abi.Behaviour
	if len(r.Behaviour) > 0 {
		b = abi.ReadBehaviour(r.Behaviour)
	}
	expired := r.ExpiresAt != 0 && r.Now >= r.ExpiresAt
	switch {
	case r.State == abi.Withheld:
		return abi.Decision{Status: withheld}
	case r.State == abi.Scheduled:
		return abi.Decision{Status: notFound}
	case r.State == abi.Live && expired && len(b.Fallback) > 0:
		d := abi.Decision{Status: found, Rule: abi.FallbackRule, Location: b.Fallback}
		if b.Template {
			fill(r, &d, scratch)
		}
		return d
	case r.State != abi.Live || expired || len(r.Destination) == 0:
		return abi.Decision{Status: gone}
	}
	d := abi.Decision{Status: found, MaxAge: b.MaxAge, Location: r.Destination}
	if r.Status == movedPermanently || r.Status == temporaryRedirect || r.Status == permanentRedirect {
		d.Status = r.Status
		if d.MaxAge == 0 {
			d.MaxAge = permanentAge
		}
	}
	if r.ExpiresAt != 0 {
		d.MaxAge = uint32(min(int64(d.MaxAge), (r.ExpiresAt-r.Now)/1000))
	}
	if len(b.Rules) > 0 {
		choose(b.Rules, r, &d)
	}
	if b.Template && placeholder.In(d.Location) {
		b.ForwardPath = false // the placeholders take the path
		scratch = fill(r, &d, scratch)
		if len(d.Location) == 0 {
			return d
		}
	}
	if (b.ForwardPath || b.ForwardQuery) && !forward(&b, r, &d, scratch) {
		return abi.Decision{Status: tooLong}
	}
	return d
}
