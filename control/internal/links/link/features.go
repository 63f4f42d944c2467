package link

import (
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/plaintext"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/scheme"
)

// Limits on a card: in characters, and for the image's URL in bytes.
const (
	MaxCardTitle       = 200
	MaxCardDescription = 500
	MaxCardImage       = 2048
)

// OwnsPath reports whether the link answers all that is beneath its code.
func (s *Settings) OwnsPath() bool { return s.ForwardPath || s.Template }

// Card is what preview bots are shown.
func (s *Settings) Card() poplink.Card {
	return poplink.Card{Title: s.CardTitle, Description: s.CardDescription, Image: s.CardImage}
}

// IsAppLink reports whether any of the link's destinations has another scheme than http or https.
func (s *Settings) IsAppLink() bool {
	isApp := func(v rules.Variant) bool { return scheme.IsApp(v.LongURL) }
	return scheme.IsApp(s.Destination) || scheme.IsApp(s.Fallback) ||
		slices.ContainsFunc(s.Rules, func(r rules.Rule) bool { return slices.ContainsFunc(r.Variants(), isApp) })
}

// HiddenFromOldPoPs reports whether a PoP below wire.TemplatesLevel could send a visitor of the link to the wrong place.
func (s *Settings) HiddenFromOldPoPs() bool { return s.Template || s.IsAppLink() }

// GainedFeature names what s has, and before had not, that PoPs below wire.TemplatesLevel cannot serve. It is empty if there is nothing.
func (s *Settings) GainedFeature(before *Settings) string {
	switch {
	case s.Template && !before.Template:
		return "templates"
	case s.IsAppLink() && !before.IsAppLink():
		return "app links"
	case s.Card() != (poplink.Card{}) && before.Card() == (poplink.Card{}):
		return "preview cards"
	default:
		return ""
	}
}

func (s *Settings) checkCard() *problem.Error {
	if refusal := problem.CheckLine("a card's title", s.CardTitle, MaxCardTitle); refusal != nil {
		return refusal.In("cardTitle")
	}
	if refusal := problem.CheckLine("a card's description", s.CardDescription, MaxCardDescription); refusal != nil {
		return refusal.In("cardDescription")
	}
	if s.CardImage != "" && (!scheme.IsWeb(s.CardImage) || len(s.CardImage) > MaxCardImage) {
		return invalid("cardImage", "a card's image must be an http or https URL of up to %d bytes", MaxCardImage)
	}
	s.CardTitle = strings.TrimSpace(plaintext.StripBidi(s.CardTitle))
	s.CardDescription = strings.TrimSpace(plaintext.StripBidi(s.CardDescription))
	return nil
}

func (s *Settings) checkTemplate() *problem.Error {
	if !s.Template {
		return nil
	}
	if refusal := destination.CheckTemplate(s.Destination); refusal != nil {
		return refusal.In("longUrl")
	}
	if refusal := destination.CheckTemplate(s.Fallback); refusal != nil {
		return refusal.In("fallbackUrl")
	}
	for i, rule := range s.Rules {
		for _, variant := range rule.Variants() {
			if refusal := destination.CheckTemplate(variant.LongURL); refusal != nil {
				return refusal.In(rules.Field(i))
			}
		}
	}
	return nil
}

// TakesPath reports whether the patch makes a link own what is beneath its code.
func (p *Patch) TakesPath() bool {
	return p.ForwardPath != nil && *p.ForwardPath || p.Template != nil && *p.Template
}
