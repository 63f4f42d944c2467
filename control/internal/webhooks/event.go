package webhooks

import (
	"cmp"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
)

// The types of event.
const (
	Created   = "link.created"
	Updated   = "link.updated"
	Deleted   = "link.deleted"
	TakenDown = "link.taken-down"
	// Clicked is sent only to a webhook that names it, and has a batch of clicks in place of a link.
	Clicked = "link.clicked"
	// Tested is sent only when asked for, and has no link.
	Tested = "webhook.test"
)

// Types returns those that a webhook gets unless it chooses some.
func Types() []string { return []string{Created, Updated, Deleted, TakenDown} }

// Choices returns those that a webhook can choose from.
func Choices() []string { return append(Types(), Clicked) }

// Event is the body of a delivery.
type Event struct {
	Type string `json:"type"`
	// Timestamp is when the change was made. The log does not keep that, so it is left out where the link no longer tells.
	Timestamp time.Time `json:"timestamp,omitzero"`
	Data      Link      `json:"data,omitzero"`
}

// Link is a link as one change left it, and never as a later one did.
type Link struct {
	// Version is the number of the change. Of two events, the higher is the later.
	Version uint64 `json:"version"`
	// Superseded says that the link has changed again, or been swept, so only what the log holds is given.
	Superseded bool       `json:"superseded"`
	ShortCode  string     `json:"shortCode"`
	ShortURL   string     `json:"shortUrl"`
	Domain     string     `json:"domain"`
	Owner      string     `json:"owner"`
	CreatedAt  time.Time  `json:"createdAt"`
	State      link.State `json:"state"`

	// Of the Settings the log holds only the status, the start, the expiry and the destination, and those only while
	// the link is active. It lacks the destination of a link with a password or a limit on visits.
	link.Settings
	// Destination is left out where it is not known, which that of Settings would not be.
	Destination    string `json:"longUrl,omitzero"`
	HasPassword    bool   `json:"hasPassword,omitzero"`
	Legal          bool   `json:"legal,omitzero"`
	TakedownReason string `json:"takedownReason,omitzero"`
}

func stateOf(r *poplink.Record) link.State {
	switch r.State {
	case abi.Deleted:
		return link.Deleted
	case abi.TakenDown, abi.Withheld:
		return link.TakenDown
	case abi.UsedUp:
		return link.UsedUp
	default:
		return link.Live
	}
}

func typeOf(change *wire.Event) string {
	switch state := stateOf(change.Link); {
	case change.New:
		return Created
	case state == link.Deleted:
		return Deleted
	case state == link.TakenDown:
		return TakenDown
	default:
		return Updated
	}
}

// describe takes what can change from the log. It adds the rest from the link's
// row only while that is still as this change left it.
func (s *Service) describe(change *wire.Event, row *link.Link) *Event {
	r := change.Link
	r.Unwrap()
	e := &Event{Type: typeOf(change), Data: Link{
		Version: r.Version, Superseded: row.Version != r.Version || row.Destination == "",
		ShortCode: row.Code, ShortURL: s.config.ShortURL(row), Owner: s.config.Profile(row.Owner).Name, CreatedAt: row.CreatedAt, State: stateOf(r),
		Domain: s.config.Host(row.Domain), Destination: string(r.Destination),
		Settings:    link.Settings{StartsAt: timeOf(r.StartsAt), ExpiresAt: timeOf(r.ExpiresAt)},
		HasPassword: r.Flags&poplink.Password != 0, Legal: r.State == abi.Withheld,
	}}
	l := &e.Data
	if l.State == link.Live {
		l.Owner = s.config.Profile(cmp.Or(link.Owner(r.Owner), link.Admin)).Name
		l.RedirectStatus = cmp.Or(int(r.Status), link.DefaultRedirectStatus)
	}
	if change.New {
		e.Timestamp = row.CreatedAt
	} else if !l.Superseded && l.State != link.UsedUp { // the last visit leaves no time on the row
		e.Timestamp = row.UpdatedAt
	}
	if l.Superseded {
		return e
	}
	l.Settings = row.Settings
	l.Destination = row.Destination
	l.HasPassword = row.HasPassword()
	l.TakedownReason = row.Takedown.Reason
	return e
}

func timeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
