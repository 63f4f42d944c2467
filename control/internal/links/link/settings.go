package link

import (
	"bytes"
	"reflect"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/rules"
)

// DefaultRedirectStatus is the one that browsers do not keep.
const DefaultRedirectStatus = 302

// Settings are what an owner sets. What is zero is off. The JSON names are public, and the CBOR
// keys are stored: they share their numbers with Link's, and the next free one is 35.
// The slices are replaced, never modified, so a copy of a link may share them.
type Settings struct {
	Destination     string       `json:"longUrl" cbor:"5,keyasint,omitzero" doc:"Empty once a dead link has been swept."`
	Title           string       `json:"title,omitempty" cbor:"6,keyasint,omitzero"`
	Tags            []string     `json:"tags,omitempty" cbor:"20,keyasint,omitempty"`
	RedirectStatus  int          `json:"redirectStatus,omitempty" cbor:"7,keyasint,omitzero" required:"true"`
	ExpiresAt       time.Time    `json:"expiresAt,omitzero" cbor:"10,keyasint,omitzero" required:"false"`
	StartsAt        time.Time    `json:"startsAt,omitzero" cbor:"21,keyasint,omitzero" required:"false"`
	Fallback        string       `json:"fallbackUrl,omitempty" cbor:"22,keyasint,omitzero"`
	ForwardQuery    bool         `json:"forwardQuery,omitempty" cbor:"23,keyasint,omitzero"`
	ForwardPath     bool         `json:"forwardPath,omitempty" cbor:"15,keyasint,omitzero"`
	CacheSeconds    int          `json:"cacheSeconds,omitempty" cbor:"24,keyasint,omitzero"`
	MaxVisits       int          `json:"maxVisits,omitempty" cbor:"25,keyasint,omitzero"`
	Rules           []rules.Rule `json:"rules,omitempty" cbor:"26,keyasint,omitempty"`
	ExternalID      string       `json:"externalId,omitempty" cbor:"28,keyasint,omitzero"`
	Metadata        Metadata     `json:"metadata,omitempty" cbor:"29,keyasint,omitzero"`
	Template        bool         `json:"template,omitempty" cbor:"31,keyasint,omitzero"`
	CardTitle       string       `json:"cardTitle,omitempty" cbor:"32,keyasint,omitzero"`
	CardDescription string       `json:"cardDescription,omitempty" cbor:"33,keyasint,omitzero"`
	CardImage       string       `json:"cardImage,omitempty" cbor:"34,keyasint,omitzero"`
	// PasswordHash is in no JSON, so that no body which embeds Settings can leak it.
	PasswordHash string `json:"-" cbor:"27,keyasint,omitzero"`
}

// Patch changes some Settings. What is nil stays as it is, and a zero value turns a setting off.
// Idempotency keys are stored with a hash of its JSON, so add new fields at the end.
type Patch struct {
	Destination    *string       `json:"longUrl,omitempty" doc:"The destination: a URL of up to 32 KiB, whose scheme is http, https or one that the server allows."`
	Title          *string       `json:"title,omitempty" doc:"A note for people. Visitors do not see it."`
	RedirectStatus *int          `json:"redirectStatus,omitempty" enum:"301,302,307,308" doc:"302 by default. Browsers keep the others for up to five minutes."`
	ExpiresAt      TimeChange    `json:"expiresAt,omitzero" required:"false" doc:"When the link ends. null for never."`
	StartsAt       TimeChange    `json:"startsAt,omitzero" required:"false" doc:"Until then the link is a 404. null for at once."`
	Fallback       *string       `json:"fallbackUrl,omitempty" doc:"Where it goes once it has expired."`
	ForwardQuery   *bool         `json:"forwardQuery,omitempty" doc:"Add the visit's query to the destination's."`
	ForwardPath    *bool         `json:"forwardPath,omitempty" doc:"Add what follows the code to the destination's path. The link then owns all that is beneath it."`
	CacheSeconds   *int          `json:"cacheSeconds,omitempty" doc:"Let browsers keep the redirect, for up to a day. No edit or takedown reaches them meanwhile."`
	MaxVisits      *int          `json:"maxVisits,omitempty" doc:"Exactly so many redirects, over all PoPs."`
	Rules          *[]rules.Rule `json:"rules,omitempty" doc:"The first that matches wins. With none, a visit goes to longUrl."`
	Password       *string       `json:"password,omitempty" doc:"Up to 72 bytes. It is never shown again."`
	Tags           *[]string     `json:"tags,omitempty" doc:"Up to 100 labels, for finding the link. They replace all that it had."`
	ExternalID     *string       `json:"externalId,omitempty" doc:"Your own name for the link, of up to 255 characters. No two undeleted links of one owner have the same. PoPs never get it."`
	Metadata       *Metadata     `json:"metadata,omitempty" doc:"Any JSON object of up to 8 KiB. It replaces the one that the link had, and {} removes that. PoPs never get it."`
	// Owner is no setting: the use cases look the name up, and move the link.
	Owner *string `json:"owner,omitempty" doc:"The account or team that is to own it. A member may name themselves, or one of their teams."`

	Template        *bool   `json:"template,omitempty" doc:"Fill {1} to {9} and {path} in the destinations with what follows the code. The link then owns all that is beneath it."`
	CardTitle       *string `json:"cardTitle,omitempty" doc:"The title that chats and social networks show for the link. Up to 200 characters."`
	CardDescription *string `json:"cardDescription,omitempty" doc:"The text that they show beneath it. Up to 500 characters."`
	CardImage       *string `json:"cardImage,omitempty" doc:"The URL of the image that they show."`
}

// applyTo leaves the password to CheckedPatch, which has its hash.
func (p *Patch) applyTo(s *Settings) {
	set(&s.Destination, p.Destination)
	set(&s.Title, p.Title)
	set(&s.RedirectStatus, p.RedirectStatus)
	p.ExpiresAt.applyTo(&s.ExpiresAt)
	p.StartsAt.applyTo(&s.StartsAt)
	set(&s.Fallback, p.Fallback)
	set(&s.ForwardQuery, p.ForwardQuery)
	set(&s.ForwardPath, p.ForwardPath)
	set(&s.CacheSeconds, p.CacheSeconds)
	set(&s.MaxVisits, p.MaxVisits)
	set(&s.Template, p.Template)
	set(&s.CardTitle, p.CardTitle)
	set(&s.CardDescription, p.CardDescription)
	set(&s.CardImage, p.CardImage)
	set(&s.Rules, p.Rules)
	set(&s.Tags, p.Tags)
	set(&s.ExternalID, p.ExternalID)
	set(&s.Metadata, p.Metadata)
}

// Over returns some settings as the patch would leave them, unchecked and but for the password.
func (p *Patch) Over(s Settings) Settings {
	p.applyTo(&s)
	return s
}

// Diff returns the patch that turns one link's settings into another's, but for the password.
func Diff(from, to Settings) Patch {
	return Patch{
		Destination:     changed(from.Destination, to.Destination),
		Title:           changed(from.Title, to.Title),
		RedirectStatus:  changed(from.RedirectStatus, to.RedirectStatus),
		ExpiresAt:       changedTime(from.ExpiresAt, to.ExpiresAt),
		StartsAt:        changedTime(from.StartsAt, to.StartsAt),
		Fallback:        changed(from.Fallback, to.Fallback),
		ForwardQuery:    changed(from.ForwardQuery, to.ForwardQuery),
		ForwardPath:     changed(from.ForwardPath, to.ForwardPath),
		CacheSeconds:    changed(from.CacheSeconds, to.CacheSeconds),
		MaxVisits:       changed(from.MaxVisits, to.MaxVisits),
		Template:        changed(from.Template, to.Template),
		CardTitle:       changed(from.CardTitle, to.CardTitle),
		CardDescription: changed(from.CardDescription, to.CardDescription),
		CardImage:       changed(from.CardImage, to.CardImage),
		Rules:           changedList(from.Rules, to.Rules),
		Tags:            changedList(from.Tags, to.Tags),
		ExternalID:      changed(from.ExternalID, to.ExternalID),
		Metadata:        changed(from.Metadata, to.Metadata),
	}
}

// Defaults are the settings that a new link's patch is applied to.
func Defaults() Settings { return Settings{RedirectStatus: DefaultRedirectStatus} }

// SameSettings reports whether two links' settings would be stored alike.
func SameSettings(a, b Settings) bool {
	return bytes.Equal(Encode(&Link{Settings: a}), Encode(&Link{Settings: b}))
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func changed[T comparable](from, to T) *T {
	if from == to {
		return nil
	}
	return &to
}

// changedList gives an empty list and not a nil one, whose JSON would mean no change.
func changedList[T any](from, to []T) *[]T {
	if len(from)+len(to) == 0 || reflect.DeepEqual(from, to) {
		return nil
	}
	return new(append([]T{}, to...))
}
