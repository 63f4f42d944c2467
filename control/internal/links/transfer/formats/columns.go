package formats

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
)

// column is one of our own CSV. The readers below take each back.
type column struct{ name, text string }

func columns(l *Link) []column {
	var rules string
	if len(l.Rules) > 0 {
		rules = jsonCell(l.Rules)
	}
	tags := strings.Join(l.Tags, ", ")
	if strings.HasPrefix(tags, "[") || slices.ContainsFunc(l.Tags, func(tag string) bool { return strings.Contains(tag, ",") }) {
		tags = jsonCell(l.Tags)
	}
	return []column{
		{"shortUrl", l.ShortURL}, {"longUrl", l.Destination}, {"title", l.Title}, {"tags", tags},
		{"totalClicks", strconv.FormatUint(l.Clicks, 10)}, {"state", l.State}, {"owner", l.Owner},
		{"createdAt", timeCell(l.CreatedAt)}, {"updatedAt", timeCell(l.UpdatedAt)}, {"startsAt", timeCell(l.StartsAt)},
		{"expiresAt", timeCell(l.ExpiresAt)}, {"deletedAt", timeCell(l.DeletedAt)},
		{"domain", l.Domain}, {"shortCode", l.Code}, {"exactCode", flagCell(l.Exact)},
		{"redirectStatus", numberCell(l.RedirectStatus)}, {"fallbackUrl", l.Fallback},
		{"forwardQuery", flagCell(l.ForwardQuery)}, {"forwardPath", flagCell(l.ForwardPath)}, {"cacheSeconds", numberCell(l.CacheSeconds)},
		{"maxVisits", numberCell(l.MaxVisits)}, {"visits", numberCell(l.Visits)}, {"hasPassword", flagCell(l.HasPassword)}, {"rules", rules},
		{"takedownAt", timeCell(l.TakedownAt)}, {"takedownReason", l.TakedownReason}, {"takedownLegal", flagCell(l.TakedownLegal)},
		{"externalId", l.ExternalID}, {"metadata", string(l.Metadata)}, {"set", l.Set},
		{"template", flagCell(l.Template)}, {"cardTitle", l.CardTitle}, {"cardDescription", l.CardDescription}, {"cardImage", l.CardImage},
		{"edgehopVersion", numberCell(version)},
	}
}

// forwardsPath leaves it to readSettings to refuse a flag that cannot be read.
func (r *record) forwardsPath() bool {
	isSet := func(f field) bool {
		set, _ := parseFlag(r.value(f))
		return set
	}
	// Cloudflare keeps the suffix unless it is told not to.
	return r.templates || r.splat || isSet(fieldForwardPath) || isSet(fieldSubpaths) && (r.value(fieldSuffix) == "" || isSet(fieldSuffix))
}

// readSettings leaves the times to readLife.
func (r *reading) readSettings(l *Link) {
	l.Destination = r.get(fieldDestination)
	l.Title = r.title()
	l.Tags = r.tags()
	l.RedirectStatus = r.status
	r.readStatus(fieldRedirectStatus, l)
	l.Fallback = r.complete(r.value(fieldFallback))
	l.CacheSeconds = r.number(fieldCacheSeconds)
	l.ForwardQuery = r.flag(fieldForwardQuery) || r.forwardsQuery && r.value(fieldForwardQuery) == ""
	l.ForwardPath = r.flag(fieldForwardPath) || r.forwardsPath()
	if subpaths, _ := r.flag(fieldSubpaths), r.flag(fieldSuffix); subpaths && !l.ForwardPath {
		r.remark(ownPathAlone)
	}
	if r.flag(fieldSubdomains) {
		r.remark("Links that covered subdomains answer on their own domain alone")
	}
	l.MaxVisits = r.number(fieldMaxVisits)
	if l.MaxVisits > 0 && !r.has(fieldVisits) && !r.own {
		l.Visits = r.number(fieldClicks)
	} else if l.MaxVisits > 0 || r.own {
		l.Visits = r.number(fieldVisits)
	}
	l.Rules = r.rules()
	l.ExternalID = r.get(fieldExternalID)
	l.Metadata = r.metadata()
	l.Template = r.isTemplate()
	l.CardTitle = r.oneLine(fieldCardTitle)
	l.CardDescription = r.oneLine(fieldCardDescription)
	l.CardImage = r.value(fieldCardImage)
	r.readGoTemplate(l)
}

// metadata passes over a stranger's column of that name which holds something else.
func (r *reading) metadata() link.Metadata {
	text := r.value(fieldMetadata)
	if text != "" && !r.own && !strings.HasPrefix(text, "{") {
		r.remark("Metadata that is not a JSON object is not kept")
		return ""
	}
	return link.Metadata(text)
}

// isTemplate lets someone's spreadsheet have a column of that name which means something else.
func (r *reading) isTemplate() bool {
	if r.own || r.isJSON {
		return r.flag(fieldTemplate)
	}
	set, _ := parseFlag(r.value(fieldTemplate))
	return set
}

func (r *reading) oneLine(f field) string {
	if r.own {
		return r.verbatim(f)
	}
	return tidy(r.get(f))
}

// rules puts devices before countries, as Sink and Dub do.
func (r *reading) rules() (all []rules.Rule) {
	if text := r.value(fieldRules); text != "" {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields() // without one of its conditions, a rule would match more
		if decoder.Decode(&all) != nil || decoder.More() {
			r.refuse(r.wrong(fieldRules, errors.New("is not a list of Edgehop's rules")))
		}
	}
	if to := r.value(fieldApple); to != "" {
		all = append(all, rules.Rule{When: rules.When{Devices: []string{"ios"}}, LongURL: r.complete(to)})
	}
	if to := r.value(fieldAndroid); to != "" {
		all = append(all, rules.Rule{When: rules.When{Devices: []string{"android"}}, LongURL: r.complete(to)})
	}
	if text := r.value(fieldGeo); text != "" {
		var geo map[string]string
		if json.Unmarshal([]byte(text), &geo) != nil {
			r.refuse(r.wrong(fieldGeo, errors.New("does not map countries to URLs")))
		}
		all = append(all, countryRules(geo)...)
	}
	return all
}

// countryRules has one rule for each destination, so that a long table stays within the limit on rules.
func countryRules(geo map[string]string) (all []rules.Rule) {
	at := map[string]int{}
	for _, country := range slices.Sorted(maps.Keys(geo)) {
		to := geo[country]
		if _, ok := at[to]; !ok {
			at[to] = len(all)
			all = append(all, rules.Rule{LongURL: to})
		}
		when := &all[at[to]].When
		when.Countries = append(when.Countries, country)
	}
	return all
}

// readLife reads when a link answers, and whom. It refuses one that would be more open here than it was.
func (r *reading) readLife(l *Link) {
	l.StartsAt = r.boundary(fieldStarts, 0)
	l.ExpiresAt = r.boundary(fieldExpires, 1)
	l.DeletedAt = r.time(fieldDeletedAt)
	l.Deleted = r.flag(fieldDeleted) || l.Deleted || !l.DeletedAt.IsZero()
	l.TakedownAt = r.time(fieldTakedownAt)
	l.TakedownReason = r.verbatim(fieldTakedownReason)
	l.TakedownLegal = r.flag(fieldTakedownLegal)
	r.readState(l)

	// What is not a flag is the password itself, a hash of it or a mask, and no file says which.
	locked, err := parseFlag(r.value(fieldPassword))
	l.PasswordHash = r.value(fieldPasswordHash)
	l.HasPassword = locked || err != nil || r.secrets && r.get(fieldPassword) != "" || l.PasswordHash != ""
	switch {
	case l.Deleted:
	case l.HasPassword && l.PasswordHash == "" && r.own:
		r.refuse(errHashMissing)
	case l.HasPassword && l.PasswordHash == "":
		r.refuse(errors.New("the link has a password, which cannot be carried over, and it is not imported as an open link: make it again, with its alias and a password"))
	case r.flag(fieldBanned), r.isSwitchedOff():
		r.refuse(errors.New("the link was banned or disabled, and is not imported as a live link"))
	case r.flag(fieldUnsafe):
		r.refuse(errors.New("the link was marked unsafe, and is not imported without its warning page"))
	case r.flag(fieldArchived):
		r.remark("Archived links redirect, as they did before")
	}
}

var errHashMissing = errors.New("the link has a password, which only an admin's export as JSON Lines carries, and it is not imported as an open link")

func (r *reading) isSwitchedOff() bool {
	if r.value(fieldEnabled) == "" {
		return false
	}
	text := plain(r.value(fieldEnabled))
	return isAmong(text, "off disabled inactive") || !isAmong(text, "on enabled active") && !r.flag(fieldEnabled)
}

func (r *reading) readState(l *Link) {
	// In other files, a 404 or a 410 may be what someone saw at the destination.
	if status := statusOf(r.get(fieldState)); status/100 == 3 || status != 0 && r.list {
		r.readStatus(fieldState, l)
		return
	}
	var understood bool
	switch state := plain(r.get(fieldState)); state {
	case "", "active", "live", "enabled", "hidden", "archived":
		understood = true
	case "deleted":
		l.Deleted = true
		understood = true
	case "expired":
		understood = !l.ExpiresAt.IsZero() || l.Destination == ""
	case "scheduled":
		understood = !l.StartsAt.IsZero()
	case "usedup":
		understood = l.MaxVisits > 0
	case "takendown":
		understood = !l.TakedownAt.IsZero()
	case "inactive", "disabled", "deactivated", "blocked", "banned", "paused", "suspended", "removed", "trashed", "off":
	default:
		understood = r.name == anySheet
		if understood {
			r.remark("Links with a status that means nothing here are live")
		}
	}
	if !understood {
		r.refuse(r.wrong(fieldState, errors.New(`may mean that the link does not redirect: change it to "Active" or "Deleted"`)))
	}
}
