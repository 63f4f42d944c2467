package resolver

import (
	"net/http"
	"time"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
)

// lockedFor is the Retry-After when a link has had too many wrong passwords.
const lockedFor = 10 * time.Second

// Gate is a page that stands before a link, and does not show where it leads.
type Gate uint8

// The gates.
const (
	NoGate Gate = iota
	PasswordGate
	// WrongPasswordGate is the same, after an attempt.
	WrongPasswordGate
	// LimitGate has a button that uses up a visit. Bots and previews get it, and so does everyone if few visits are allowed.
	LimitGate
)

// KeepsMethod reports whether a redirect has the request sent again as it was, with its method and its body.
func KeepsMethod(status uint16) bool {
	return status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// HasPassword reports whether the link that a redirect is for has one.
func (a *Answer) HasPassword() bool { return a.record.Flags&poplink.Password != 0 }

// passGate asks the control plane about a guarded link. It reports whether a.record is
// now one for the module to decide on; if not, a has its answer.
func (r *Resolver) passGate(v *Visit, a *Answer) bool {
	hasPassword := a.record.Flags&poplink.Password != 0
	if v.Sends && !v.Posted && (hasPassword || !KeepsMethod(a.record.Status)) {
		a.Status = http.StatusMethodNotAllowed // before it can use up a visit
		return false
	}
	a.Asked = true
	question := &wire.Admit{Key: string(a.Key), Claim: v.Sends, Unconfirmed: !v.Sends, Level: wire.OwnLevel}
	if hasPassword && v.Posted {
		return r.tryPassword(v, a, question)
	}
	if !hasPassword && !v.Sends {
		// Any request can claim to be a bot, so the destination is revealed only by using up a visit.
		question.Claim = !v.Automatic && !a.Preview && v.Visitor.Profile().Traits&abi.Bot == 0
	}
	return r.askToAdmit(a, question)
}

// tryPassword is passGate for a password, within the limit on the visitor's wrong ones.
func (r *Resolver) tryPassword(v *Visit, a *Answer, question *wire.Admit) (passed bool) {
	question.Password = v.Password
	wait := r.config.PasswordLimiter.Try(a.record.ID, v.Address, func(first bool) (wrong bool) {
		question.FirstTry = first
		passed = r.askToAdmit(a, question)
		return a.Gate == WrongPasswordGate
	})
	if wait > 0 {
		a.Status = http.StatusTooManyRequests
		a.RetryAfter = wait
	}
	return passed
}

func (r *Resolver) askToAdmit(a *Answer, question *wire.Admit) bool {
	reply, err := r.config.Origin.Admit(question)
	switch {
	case err == nil && reply.Admission == wire.WrongPassword:
		a.Status = http.StatusForbidden
		a.Gate = WrongPasswordGate
	case err == nil && reply.Admission == wire.TooManyAttempts:
		a.Status = http.StatusTooManyRequests
		a.RetryAfter = lockedFor
	case err != nil || reply.Admission != wire.Answered || reply.Link == nil:
		a.Status = http.StatusServiceUnavailable
	default:
		return r.useAdmitReply(a, reply.Link)
	}
	return false
}

func (r *Resolver) useAdmitReply(a *Answer, answer *poplink.Record) bool {
	// A takedown may have been confirmed while the reply was on its way. That the
	// visits have run out since does not undo this one.
	if !r.config.Replica.Lookup(a.Key, &a.record) || a.record.Version <= answer.Version || a.record.State == abi.UsedUp {
		a.record.CopyFrom(answer)
	} else if a.record.State == abi.Live && len(answer.Destination) > 0 {
		a.Status = http.StatusServiceUnavailable // edited meanwhile: neither answer can be given
		return false
	}
	a.record.Unwrap()
	if !a.record.Guarded(time.Now().UnixMilli()) {
		return true
	}
	a.Status = http.StatusOK
	a.Gate = LimitGate
	if a.record.Flags&poplink.Password != 0 {
		a.Gate = PasswordGate
	}
	return false
}
