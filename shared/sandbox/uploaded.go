package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/wasm/abi"
)

const (
	// startTimeout is for an uploaded module's initialisation.
	startTimeout = 5 * time.Second
	// ticks is how often in each deadline the watchdog looks.
	ticks = 4
)

// watch ends calls that pass the deadline, until ctx ends. One watchdog costs a
// call two atomic writes, where a context with a timeout would cost it a timer.
func (s *Sandbox) watch(ctx context.Context) {
	ticker := time.NewTicker(s.deadline / ticks)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Counting ticks, not time, spares a call that was merely paused with the whole process.
		for _, slot := range s.slots {
			if in := slot.running.Load(); in != nil && slot.waited.Add(1) > ticks {
				in.stop()
			}
		}
	}
}

// checkDecision refuses a decision that a PoP must not send.
func (s *Sandbox) checkDecision(r *abi.Request, d *abi.Decision) error {
	d.MaxAge = min(d.MaxAge, poplink.MaxCacheSeconds)
	switch d.Status {
	case http.StatusNotFound, http.StatusGone, http.StatusRequestURITooLong, http.StatusUnavailableForLegalReasons:
		d.Location = d.Location[:0]
		return nil
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return checkLocation(d.Location, s.allowsApp(r, d))
	default:
		return fmt.Errorf("the module gave the status %d, which is not one that a module may give", d.Status)
	}
}

// allowsApp reports whether a decision is an app link that the module may give. It is not
// the module's failure if the scheme is the link's own: the PoP judges that afterwards.
func (s *Sandbox) allowsApp(r *abi.Request, d *abi.Decision) bool {
	if !scheme.IsApp(d.Location) {
		return false
	}
	name := scheme.Of(d.Location)
	b := abi.ReadBehaviour(r.Behaviour)
	return name == scheme.Of(r.Destination) || name == scheme.Of(b.Chosen(d)) || s.schemes != nil && s.schemes().Allows(d.Location)
}

// checkLocation wants a host that browsers and the blocklist will read alike.
func checkLocation(location []byte, allowedApp bool) error {
	for _, c := range location {
		if c <= ' ' || c > '~' {
			return fmt.Errorf("the module's Location has the byte %#02x in it, which must be percent-encoded", c)
		}
	}
	if allowedApp {
		return nil
	}
	name, authority, _ := bytes.Cut(location, []byte("://"))
	if end := bytes.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	web := bytes.EqualFold(name, []byte("https")) || bytes.EqualFold(name, []byte("http"))
	if !web || len(authority) == 0 || bytes.ContainsAny(authority, `@\`) {
		return fmt.Errorf("the module's Location, %.60q, is not an http or https URL with a host and no user name, and has no other scheme that is allowed", location)
	}
	return nil
}

// IsTemplate reports whether a request has placeholders to fill, and so is not for an uploaded module as it stands.
func IsTemplate(r *abi.Request) bool { return r.Active() && abi.ReadBehaviour(r.Behaviour).Template }

// Filled returns what an uploaded module is asked about a template, given the built-in module's redirect:
// a plain link to the filled destination. So no module has to know of templates, and none can serve their braces.
func Filled(r *abi.Request, builtIn *abi.Decision) abi.Request {
	plain := *r
	plain.Destination = bytes.Clone(builtIn.Location)
	plain.Path = nil
	plain.Behaviour = (&abi.Behaviour{MaxAge: builtIn.MaxAge}).Bytes()
	return plain
}
