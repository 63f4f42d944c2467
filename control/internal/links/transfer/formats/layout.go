package formats

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// field is something that a column, or a key of a JSON object, can hold.
type field int

const (
	fieldDestination field = iota
	fieldShortURL
	fieldCustomURL
	fieldCode
	fieldDomain
	fieldTitle
	fieldDescription
	fieldTags
	fieldOwner
	fieldExternalID
	fieldMetadata
	fieldSet
	fieldClicks
	fieldVisits
	fieldMaxVisits
	fieldCreated
	fieldUpdated
	fieldStarts
	fieldExpires
	fieldDeletedAt
	fieldTakedownAt
	fieldTakedownReason
	fieldTakedownLegal
	fieldState
	fieldDeleted
	fieldArchived
	fieldBanned
	fieldUnsafe
	fieldPassword
	fieldPasswordHash
	fieldRedirectStatus
	fieldFallback
	fieldForwardQuery
	fieldForwardPath
	fieldTemplate
	fieldCardTitle
	fieldCardDescription
	fieldCardImage
	fieldSubdomains
	fieldSubpaths
	fieldSuffix
	fieldCacheSeconds
	fieldRules
	fieldGeo
	fieldApple
	fieldAndroid
	fieldExact
	fieldRootURL
	fieldNotFoundURL
	fieldRootStatus
	fieldNotFoundStatus
	fieldBrandName
	fieldBrandColor
	fieldRegex
	fieldMatching
	fieldEnabled
	fieldVersion
	fieldCount
)

// Names of columns, as plain gives them, the surest first.
const (
	targetNames = "destinationurl destination targeturl target redirectto redirectsto goesto pointsto forwardto destinationlink tourl to"
	// looseDestinations name the destination only if nothing else does.
	looseDestinations = "url urls link links website landingpage address"
	sureShortURLs     = "shorturl shorturls shortlink shortlinks bitlink shortenedurl shortenedlink tinyurl"
	sureCodes         = "shortcode keyword alias aliases customalias slug customslug backhalf slashtag"
	// A list of redirects goes from an old address to a new one. The loose names may also be a campaign's.
	oldNames = "oldurl oldurls oldlink oldlinks oldpath oldaddress oldslug oldpage old sourceurl sourceurls sourcepath sourcelink " +
		"fromurl frompath redirectfrom legacyurl previousurl currenturl requesturl requestpath"
	looseOldNames = "source from origin"
	newNames      = "newurl newurls newlink newlinks newpath newaddress newpage newlocation new"
)

// spellings lists each field's names. A column goes to the first field that wants it.
var spellings = [fieldCount]string{
	fieldDestination:     "longurl " + targetNames + " originalurl longlink originallink fullurl redirecturl long",
	fieldShortURL:        sureShortURLs + " link url",
	fieldCustomURL:       "custombitlink custombitlinks customlink customlinks",
	fieldCode:            sureCodes + " customcode short shortname path code key address",
	fieldDomain:          "domain shortdomain",
	fieldTitle:           "title name",
	fieldDescription:     "description comment",
	fieldTags:            "tags tag labels",
	fieldOwner:           "owner",
	fieldExternalID:      "externalid",
	fieldMetadata:        "metadata",
	fieldSet:             "set",
	fieldClicks:          "totalclicks clicksforalltime engagementsmaxhistory engagements totalengagements clicks clickcount hits visitcount visitscount",
	fieldVisits:          "visits",
	fieldMaxVisits:       "maxvisits maxclicks clicklimit clickslimit maxuses uselimit visitlimit",
	fieldCreated:         "createdat datecreated created createdon createddate creationdate timestamp date",
	fieldUpdated:         "updatedat lastedit updated",
	fieldStarts:          "startsat validsince validfrom",
	fieldExpires:         "expiresat expirein expiration expirationdate expires expiry expirydate expireson expiredate expireat validuntil validto",
	fieldDeletedAt:       "deletedat",
	fieldTakedownAt:      "takedownat",
	fieldTakedownReason:  "takedownreason",
	fieldTakedownLegal:   "takedownlegal",
	fieldState:           "status state",
	fieldDeleted:         "deleted",
	fieldArchived:        "archived",
	fieldBanned:          "banned disabled",
	fieldUnsafe:          "unsafe",
	fieldPassword:        "haspassword password passwordprotected",
	fieldPasswordHash:    "passwordhash",
	fieldRedirectStatus:  "redirectstatus statuscode redirectcode",
	fieldFallback:        "fallbackurl expiredurl",
	fieldForwardQuery:    "forwardquery preservequerystring redirectwithquery",
	fieldForwardPath:     "forwardpath",
	fieldTemplate:        "template",
	fieldCardTitle:       "cardtitle ogtitle",
	fieldCardDescription: "carddescription ogdescription",
	fieldCardImage:       "cardimage ogimage",
	fieldSubdomains:      "includesubdomains",
	fieldSubpaths:        "subpathmatching",
	fieldSuffix:          "preservepathsuffix",
	fieldCacheSeconds:    "cacheseconds",
	fieldRules:           "rules",
	fieldGeo:             "geo",
	fieldApple:           "apple ios",
	fieldAndroid:         "google android",
	fieldExact:           "exactcode",
	fieldRootURL:         "domainrooturl",
	fieldNotFoundURL:     "domainnotfoundurl",
	fieldRootStatus:      "domainrootstatus",
	fieldNotFoundStatus:  "domainnotfoundstatus",
	fieldBrandName:       "domainbrandname",
	fieldBrandColor:      "domainbrandcolor",
	fieldRegex:           "regex isregex regexp",
	fieldEnabled:         "enabled isenabled active isactive",
	fieldVersion:         "edgehopversion",
}

// layout says where a record's fields are.
type layout struct {
	dialect
	// place is one more than a field's column, and 0 if it has none.
	place  [fieldCount]int
	names  []string
	pins   pins
	isJSON bool
	// known counts the fields that were found by name.
	known int
	// list is set for a list of redirects, whose short link is called the old URL or the source.
	list bool
	// guessed says that the destination's name only ends in "URL".
	guessed bool
	// assumed tells of each field that was found by its cells.
	assumed []string
	// columns are for the user to choose from, and doubt, if not nil, is why they must.
	columns []Column
	doubt   error
}

// newLayout goes by names alone.
func newLayout(names []string, isJSON bool, chosen pins) *layout {
	l := &layout{names: names, isJSON: isJSON, pins: chosen}
	plains := make([]string, len(names))
	for i, name := range names {
		plains[i] = columnName(name)
	}
	l.dialect = dialectOf(plains, isJSON)
	l.place[fieldDestination] = chosen.destination
	l.place[fieldCode] = max(chosen.short, 0)
	if chosen.short == 0 {
		l.claimSource(plains)
	}
	l.claim(plains, fieldDestination, spellings[fieldDestination])
	if l.list {
		l.claim(plains, fieldDestination, newNames)
		l.claim(plains, fieldRedirectStatus, spellings[fieldRedirectStatus]+" code")
		l.claim(plains, fieldMatching, "matching matchtype format")
	}
	l.claim(plains, fieldDestination, looseDestinations)
	for f := fieldShortURL; f < fieldCount; f++ {
		isShort := f == fieldShortURL || f == fieldCode
		if isShort && (l.list || chosen.short != 0) || f == fieldCustomURL && chosen.short == noShort {
			continue
		}
		l.claim(plains, f, spellings[f])
	}
	if !l.has(fieldDestination) && !isJSON {
		l.claim(plains, fieldDestination, strings.Join(slices.DeleteFunc(slices.Clone(plains), isNoDestination), " "))
		l.guessed = l.has(fieldDestination)
	}
	return l
}

// claim gives a field that has no column the first spare one with any of these names.
func (l *layout) claim(plains []string, f field, names string) {
	for name := range strings.FieldsSeq(names) {
		for column := range plains {
			if plains[column] == name && !l.has(f) && l.isSpare(column) {
				l.place[f] = column + 1
				l.known++
			}
		}
	}
}

// claimSource finds the short link where its name could also be the destination's.
func (l *layout) claimSource(plains []string) {
	if slices.Contains(plains, "customlink") {
		l.claim(plains, fieldShortURL, "link")
	}
	if l.has(fieldShortURL) || hasAny(plains, sureShortURLs+" "+sureCodes) {
		return
	}
	l.claim(plains, fieldShortURL, oldNames)
	if hasAny(plains, targetNames+" "+newNames) && !slices.ContainsFunc(plains, isCampaignName) {
		l.claim(plains, fieldShortURL, looseOldNames)
	}
	if hasAny(plains, targetNames) {
		l.claim(plains, fieldShortURL, "originalurl originallink original")
	}
	l.list = l.has(fieldShortURL)
	l.slashed = l.slashed || l.list && l.isGeneric()
}

func isNoDestination(name string) bool {
	endsInURL := strings.HasSuffix(name, "url") || strings.HasSuffix(name, "urls")
	return !endsInURL || isAmong(name, oldNames) || namedAsShort.MatchString(name) || besideLinks.MatchString(name)
}

// assume gives a field a column for what its cells look like.
func (l *layout) assume(f field, column int, what string) {
	l.place[f] = column + 1
	l.assumed = append(l.assumed, what)
}

func (l *layout) has(f field) bool { return l.place[f] != 0 }

func (l *layout) isSpare(column int) bool { return !slices.Contains(l.place[:], column+1) }

// source is the field that says most of the short link.
func (l *layout) source() field {
	if l.has(fieldShortURL) {
		return fieldShortURL
	}
	return fieldCode
}

// unkept returns the names of the columns that have no field.
func (l *layout) unkept() (names []string) {
	for column, name := range l.names {
		if l.isSpare(column) && plain(name) != "" {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

var pageName = regexp.MustCompile(`^(old|new|source|target|destination|from|to)(?:page|site|website)(?:url|link|path)?$`)

// columnName is plain, and takes "Old page URL" for "Old URL".
func columnName(name string) string { return pageName.ReplaceAllString(plain(name), "${1}url") }

// plain reduces a name or a keyword to its letters and digits, in lower case, up to any bracket.
func plain(name string) string {
	name = norm.NFKC.String(name)
	if i := strings.IndexAny(name, "(["); i >= 0 {
		name = name[:i]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
