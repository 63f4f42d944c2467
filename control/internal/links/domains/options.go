package domains

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/plaintext"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/placeholder"
)

// MaxBrandName is in characters.
const MaxBrandName = 80

var hexColor = regexp.MustCompile(`^#?([0-9a-f]{3}|[0-9a-f]{6})$`)

// setOptions gives a domain the statuses and the brand in settings.
func setOptions(d *store.Domain, settings Settings) *problem.Error {
	if settings.NotFoundURL != nil {
		if refusal := destination.CheckTemplate(d.NotFoundURL); refusal != nil {
			return refusal.In("notFoundUrl")
		}
	}
	return cmp.Or(
		setStatus(&d.RootStatus, settings.RootStatus).In("rootStatus"),
		setStatus(&d.NotFoundStatus, settings.NotFoundStatus).In("notFoundStatus"),
		setBrandName(d, settings.BrandName).In("brandName"),
		setBrandColor(d, settings.BrandColor).In("brandColor"),
	)
}

func setStatus(stored, typed *int) *problem.Error {
	switch {
	case typed == nil:
	case *typed == http.StatusMovedPermanently:
		*stored = *typed
	case *typed == http.StatusFound:
		*stored = 0
	default:
		return problem.New(problem.InvalidRequest, "the status is %d, and a domain's redirect must be 301 or 302", *typed)
	}
	return nil
}

func setBrandName(d *store.Domain, typed *string) *problem.Error {
	if typed == nil {
		return nil
	}
	d.BrandName = strings.TrimSpace(plaintext.StripBidi(*typed))
	return problem.CheckLine("a brand's name", *typed, MaxBrandName)
}

func setBrandColor(d *store.Domain, typed *string) *problem.Error {
	if typed == nil {
		return nil
	}
	text := strings.ToLower(strings.TrimSpace(*typed))
	digits := strings.TrimPrefix(text, "#")
	switch {
	case text == "":
		d.BrandColor = ""
	case !hexColor.MatchString(text):
		return problem.New(problem.InvalidRequest, "%.40q is not a colour such as #0a7d55", *typed)
	case len(digits) == len("rgb"):
		d.BrandColor = string([]byte{'#', digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	default:
		d.BrandColor = "#" + digits
	}
	return nil
}

// gainedFeature names what a change gives a domain that PoPs below wire.TemplatesLevel cannot serve, or is empty.
func gainedFeature(before, after store.Domain) string {
	switch {
	case after.NotFoundURL != before.NotFoundURL && placeholder.In([]byte(after.NotFoundURL)):
		return "redirects that carry the path"
	case after.RootURL != before.RootURL && scheme.IsApp(after.RootURL), after.NotFoundURL != before.NotFoundURL && scheme.IsApp(after.NotFoundURL):
		return "app links"
	case after.RootStatus > before.RootStatus, after.NotFoundStatus > before.NotFoundStatus:
		return "permanent redirects for a domain"
	case after.BrandName != "" && before.BrandName == "", after.BrandColor != "" && before.BrandColor == "":
		return "brands"
	default:
		return ""
	}
}

// requireOfPoPs refuses a feature that some PoP cannot serve. It takes "" for none.
func (s *Service) requireOfPoPs(feature string) *problem.Error {
	if feature == "" || s.config.Require == nil {
		return nil
	}
	return s.config.Require(wire.TemplatesLevel, feature)
}

// entryOf is a host's row as PoPs need it, with what it leaves unset taken from the domain whose links it answers.
// A redirect and its status go together.
func entryOf(d, target store.Domain) wire.Domain {
	entry := wire.Domain{BrandName: cmp.Or(d.BrandName, target.BrandName), BrandColor: cmp.Or(d.BrandColor, target.BrandColor)}
	root := d
	if d.RootURL == "" {
		root = target
	}
	entry.Root = root.RootURL
	entry.RootStatus = uint16(root.RootStatus)

	notFound := d
	if d.NotFoundURL == "" {
		notFound = target
	}
	entry.NotFoundStatus = uint16(notFound.NotFoundStatus)
	if placeholder.In([]byte(notFound.NotFoundURL)) {
		entry.NotFoundTemplate = notFound.NotFoundURL
	} else {
		entry.NotFound = notFound.NotFoundURL
	}
	return entry
}
