package link

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/plaintext"
	"github.com/edgehop/edgehop/shared/poplink"
)

// Limits on a link's settings. Those on text are in characters.
const (
	MaxTitle  = 1000
	MaxTags   = 100
	MaxTag    = 255
	MaxVisits = 1_000_000_000
	lastYear  = 9999
)

// Check spells the settings as they are stored, or returns the first reason why they cannot be, with its field.
// Destinations are left to Patch.Check.
func (s *Settings) Check() *problem.Error {
	s.ExpiresAt = Rounded(s.ExpiresAt)
	s.StartsAt = Rounded(s.StartsAt)
	if s.StartsAt.UnixMilli() <= 0 {
		s.StartsAt = time.Time{}
	}
	if refusal := problem.CheckLine("a title", s.Title, MaxTitle); refusal != nil {
		return refusal.In("title")
	}
	s.Title = plaintext.StripBidi(s.Title)
	tags, refusal := checkTags(s.Tags)
	if refusal != nil {
		return refusal.In("tags")
	}
	s.Tags = tags
	if refusal := cmp.Or(s.checkReferences(), s.checkCard(), s.checkTemplate()); refusal != nil {
		return refusal
	}

	statuses := []int{301, 302, 307, 308}
	switch {
	case !slices.Contains(statuses, s.RedirectStatus):
		return invalid("redirectStatus", "the redirect status is %d, and must be 301, 302, 307 or 308", s.RedirectStatus)
	case s.CacheSeconds < 0 || s.CacheSeconds > poplink.MaxCacheSeconds:
		return invalid("cacheSeconds", "browsers may keep a redirect for 0 to %d seconds", poplink.MaxCacheSeconds)
	case s.MaxVisits < 0 || s.MaxVisits > MaxVisits:
		return invalid("maxVisits", "the limit on visits must be from 1 to %d, or 0 for none", MaxVisits)
	case s.ExpiresAt.Year() > lastYear:
		return invalid("expiresAt", "the expiry must be before the year 10000")
	case s.StartsAt.Year() > lastYear:
		return invalid("startsAt", "the start must be before the year 10000")
	case !s.ExpiresAt.IsZero() && !s.StartsAt.Before(s.ExpiresAt):
		return invalid("expiresAt", "the link would expire before it starts")
	default:
		return nil
	}
}

// checkTags drops blank tags, and those that repeat another in any letter case.
func checkTags(typed []string) ([]string, *problem.Error) {
	if len(typed) > MaxTags {
		return nil, invalid("tags", "there are %d tags, and the limit is %d", len(typed), MaxTags)
	}
	var kept []string
	seen := map[string]bool{"": true}
	for _, text := range typed {
		tag := norm.NFC.String(strings.TrimSpace(text))
		if refusal := problem.CheckLine("a tag", tag, MaxTag); refusal != nil {
			return nil, refusal
		}
		tag = strings.TrimSpace(plaintext.StripBidi(tag))
		if folded := alias.Fold(tag); !seen[folded] {
			seen[folded] = true
			kept = append(kept, tag)
		}
	}
	return kept, nil
}

func invalid(field, format string, args ...any) *problem.Error {
	return problem.New(problem.InvalidRequest, format, args...).In(field)
}

// CheckedPatch is a patch whose destinations may be used, and whose password is hashed.
type CheckedPatch struct {
	patch        Patch
	passwordHash *string
}

// Check does the slow part of a change, so that it can come before the transaction. It judges only
// what the patch sets: an edit of the title goes through though the link has expired, or its destination is blocked.
// checkDestination returns one as it is stored. An error is a *problem.Error with its field, unless checkDestination gave another.
func (p Patch) Check(now time.Time, checkDestination func(string) (string, error)) (CheckedPatch, error) {
	if expiry := Rounded(p.ExpiresAt.At); !expiry.IsZero() && !expiry.After(now) {
		return CheckedPatch{}, invalid("expiresAt", "the expiry, %s, is in the past", p.ExpiresAt.At.Format(time.RFC3339))
	}
	if p.Destination != nil {
		destination, err := checkDestination(*p.Destination)
		if err != nil {
			return CheckedPatch{}, problem.InField("longUrl", err)
		}
		p.Destination = &destination
	}
	var err error
	if p.Fallback, err = checkOptionalURL(p.Fallback, "the fallback", "fallbackUrl", checkDestination); err != nil {
		return CheckedPatch{}, err
	}
	if p.CardImage, err = checkOptionalURL(p.CardImage, "the card's image", "cardImage", checkDestination); err != nil {
		return CheckedPatch{}, err
	}
	if p.Rules != nil {
		checked, err := rules.Check(*p.Rules, checkDestination)
		if err != nil {
			return CheckedPatch{}, err
		}
		p.Rules = &checked
	}
	if p.Password == nil {
		return CheckedPatch{patch: p}, nil
	}
	hash, err := hashPassword(*p.Password)
	return CheckedPatch{patch: p, passwordHash: &hash}, err
}

// checkOptionalURL judges a URL as a destination, unless it is left as it is or removed.
func checkOptionalURL(typed *string, what, field string, checkDestination func(string) (string, error)) (*string, error) {
	if typed == nil || *typed == "" {
		return typed, nil
	}
	checked, err := checkDestination(*typed)
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		err = problem.New(refusal.Kind, "%s: %s", what, refusal.Detail).In(field)
	}
	return &checked, err
}

// Apply changes the settings, and checks the result. After a refusal they must not be stored.
func (c *CheckedPatch) Apply(s *Settings) *problem.Error {
	c.patch.applyTo(s)
	set(&s.PasswordHash, c.passwordHash)
	return s.Check()
}

// ChangesDestinations reports whether there is a new one to inspect.
func (p *Patch) ChangesDestinations() bool {
	return p.Destination != nil || p.Fallback != nil || p.Rules != nil
}
