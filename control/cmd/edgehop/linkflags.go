package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/links/wallclock"
	"github.com/edgehop/edgehop/shared/program"
)

// settingFlags are those of both "shorten" and "link edit", which each give their variables a prefix.
type settingFlags struct {
	Expires    string   `env:"EXPIRES" placeholder:"WHEN" help:"When the link ends: 30d, 2030-01-31 (at that day's end), 2030-01-31T12:00:00Z or, in an edit, never."`
	Title      *string  `env:"TITLE" placeholder:"TEXT" help:"A note for yourself. An empty one removes it."`
	Tags       tagsFlag `name:"tag" aliases:"tags" env:"TAG" placeholder:"TAG" help:"Label it, to find it later. These replace its tags, and an empty one removes them all."`
	Owner      *string  `env:"LINK_OWNER" placeholder:"NAME" help:"Give it to this team or account."`
	Status     *int     `env:"STATUS" placeholder:"N" help:"Redirect with 301, 302, 307 or 308. Browsers keep all but 302, the default, for five minutes."`
	ExternalID *string  `name:"external-id" env:"EXTERNAL_ID" placeholder:"ID" help:"Your own name for the link, which no other of its owner's has. An empty one removes it."`
	Metadata   *string  `env:"METADATA" placeholder:"JSON" help:"A JSON object to keep with the link. {} removes it."`

	Starts       string            `group:"Behaviour" env:"STARTS" placeholder:"WHEN" help:"Be a 404 until then: 2h, 2030-01-31 (that day's start), 2030-01-31T12:00:00Z or now."`
	Fallback     *string           `group:"Behaviour" env:"FALLBACK" placeholder:"URL" help:"Go here once the link has expired."`
	ForwardQuery *bool             `group:"Behaviour" env:"FORWARD_QUERY" negatable:"" help:"Add the visit's query to the destination's."`
	ForwardPath  *bool             `group:"Behaviour" env:"FORWARD_PATH" negatable:"" help:"Add what follows the code to the destination's path."`
	Template     *bool             `group:"Behaviour" env:"TEMPLATE" negatable:"" help:"Fill {1} to {9} and {path} in the destination with what follows the code."`
	Cache        *program.Duration `group:"Behaviour" env:"CACHE" placeholder:"DURATION" help:"Let browsers keep the redirect, for up to 1d. No edit or takedown reaches them meanwhile."`
	MaxVisits    *int              `group:"Behaviour" env:"MAX_VISITS" placeholder:"N" help:"Redirect exactly so many times. 0 is no limit."`
	Password     *string           `secret:"" group:"Behaviour" env:"PASSWORD" placeholder:"TEXT" help:"Ask visitors for this. Prefer the variable: other users of a machine can read flags."`
	Rules        string            `group:"Behaviour" env:"RULES" placeholder:"FILE" help:"A JSON array of rules, or a file that holds one; - is standard input."`

	CardTitle       *string `group:"Preview card" env:"CARD_TITLE" placeholder:"TEXT" help:"The title that chats and social networks show for the link."`
	CardDescription *string `group:"Preview card" env:"CARD_DESCRIPTION" placeholder:"TEXT" help:"The text that they show beneath it."`
	CardImage       *string `group:"Preview card" env:"CARD_IMAGE" placeholder:"URL" help:"The image that they show."`
}

func (f settingFlags) patch(now time.Time) (link.Patch, error) {
	p := link.Patch{
		Title: f.Title, Owner: f.Owner, Tags: f.Tags.tags, RedirectStatus: f.Status, Fallback: f.Fallback,
		ForwardQuery: f.ForwardQuery, ForwardPath: f.ForwardPath, MaxVisits: f.MaxVisits, Password: f.Password,
		Template: f.Template, CardTitle: f.CardTitle, CardDescription: f.CardDescription, CardImage: f.CardImage,
		ExternalID: f.ExternalID,
	}
	if f.Metadata != nil {
		checked, refusal := link.Metadata(*f.Metadata).Check()
		if refusal != nil {
			return p, fmt.Errorf("--metadata: %w", refusal)
		}
		p.Metadata = &checked
	}
	if f.Cache != nil {
		p.CacheSeconds = new(int(time.Duration(*f.Cache).Seconds()))
	}
	var err error
	if p.ExpiresAt, err = parseExpiry(f.Expires, now); err != nil {
		return p, err
	}
	p.StartsAt.Set = f.Starts != ""
	if p.StartsAt.Set && f.Starts != "now" {
		if p.StartsAt.At, err = parseStart("--starts", f.Starts, now); err != nil {
			return p, err
		}
	}
	if f.Rules != "" {
		all, err := readRules(f.Rules)
		if err != nil {
			return p, fmt.Errorf("--rules: %w", err)
		}
		p.Rules = &all
	}
	return p, nil
}

// parseStart reads a duration from now, a time, or a date, whose start in now's zone is meant.
func parseStart(flag, text string, now time.Time) (time.Time, error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return wallclock.In(day, now.Location()), nil
	}
	if at, ok := parseMoment(text, now); ok && at.UTC().Year() <= lastYear {
		return at.UTC(), nil
	}
	return now, fmt.Errorf("%s: %q is not a duration (2h), a date (2030-01-31) or a time (2030-01-31T12:00:00Z)", flag, text)
}

func readRules(source string) (_ []rules.Rule, err error) {
	text := []byte(source)
	if source == "-" {
		text, err = io.ReadAll(os.Stdin)
	} else if !strings.HasPrefix(strings.TrimSpace(source), "[") {
		text, err = os.ReadFile(source)
	}
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop)))
	decoder.DisallowUnknownFields()
	all := []rules.Rule{}
	if err := decoder.Decode(&all); err != nil {
		return nil, fmt.Errorf(`that is not a JSON array of rules, such as [{"when": {"countries": ["DE"]}, "longUrl": "https://example.de"}]: %w`, err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return nil, errors.New("there is more after the array of rules")
	}
	return all, nil
}

// behaviourRows are those of "link show".
func behaviourRows(b *api.Link) (rows [][]string) {
	add := func(on bool, label, value string) {
		if on {
			rows = append(rows, []string{label, value})
		}
	}
	for i, rule := range b.Rules {
		add(true, "Rule "+strconv.Itoa(i+1), describeRule(rule))
	}
	add(!b.StartsAt.IsZero(), "Starts", formatTime(&b.StartsAt))
	add(b.Fallback != "", "Fallback", b.Fallback)
	add(b.ForwardQuery, "Query", "forwarded")
	add(b.ForwardPath, "Path", "forwarded")
	add(b.Template, "Template", "filled from the path")
	add(b.CardTitle != "", "Card title", b.CardTitle)
	add(b.CardDescription != "", "Card text", b.CardDescription)
	add(b.CardImage != "", "Card image", b.CardImage)
	add(b.CacheSeconds > 0, "Cached for", program.Duration(time.Duration(b.CacheSeconds)*time.Second).String())
	add(b.HasPassword, "Password", "set")
	if b.Visits != nil {
		add(true, "Visits", fmt.Sprintf("%d of %d", *b.Visits, b.MaxVisits))
	}
	return rows
}

// referenceRows are what programs keep with a link, for "link show".
func referenceRows(l *api.Link) [][]string {
	rows := [][]string{{"External ID", l.ExternalID}, {"Metadata", string(l.Metadata)}, {"Set", l.Set}}
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}

func describeRule(r rules.Rule) string {
	var conditions, targets []string
	for _, values := range [][]string{r.When.Countries, r.When.Devices, r.When.Languages} {
		if len(values) > 0 {
			conditions = append(conditions, strings.Join(values, " or "))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.When.Query)) {
		conditions = append(conditions, "?"+name+"="+r.When.Query[name])
	}
	if !r.When.From.IsZero() {
		conditions = append(conditions, "from "+formatTime(&r.When.From))
	}
	if !r.When.Until.IsZero() {
		conditions = append(conditions, "until "+formatTime(&r.When.Until))
	}
	for _, v := range r.Split {
		targets = append(targets, fmt.Sprintf("%s (weight %d)", abbreviate(v.LongURL), v.Weight))
	}
	return cmp.Or(strings.Join(conditions, ", "), "always") + " -> " + cmp.Or(strings.Join(targets, " or "), abbreviate(r.LongURL))
}

const (
	never = "never"
	// lastYear is the last that RFC 3339 can spell.
	lastYear = 9999
)

// parseExpiry reads --expires: a duration from now, a time, a date (whose end
// is meant, in now's zone), or "never".
func parseExpiry(text string, now time.Time) (link.TimeChange, error) {
	if text == "" || strings.EqualFold(text, never) {
		return link.TimeChange{Set: text != ""}, nil
	}
	at, ok := parseMoment(text, now)
	at = at.UTC()
	switch {
	case !ok:
		return link.TimeChange{}, fmt.Errorf("--expires: %q is not a duration (30d), a date (2030-01-31) or a time (2030-01-31T12:00:00Z)", text)
	case !at.After(now):
		return link.TimeChange{}, fmt.Errorf("--expires: %q is not in the future", text)
	case at.Year() > lastYear:
		return link.TimeChange{}, fmt.Errorf("--expires: %q must end before the year %d", text, lastYear+1)
	}
	return link.SetTime(at), nil
}

func parseMoment(text string, now time.Time) (time.Time, bool) {
	var life program.Duration
	if life.UnmarshalText([]byte(text)) == nil {
		return now.Add(time.Duration(life)), true
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, true
	}
	day, err := time.Parse(time.DateOnly, text)
	return wallclock.In(day.AddDate(0, 0, 1), now.Location()), err == nil
}

// tagsFlag gathers every --tag. Of a pointer to a slice, kong would keep only the last.
type tagsFlag struct {
	// tags is nil unless the flag was given.
	tags *[]string
}

// Decode implements kong.MapperValue.
func (f *tagsFlag) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("tag", &text); err != nil {
		return err
	}
	if f.tags == nil {
		f.tags = &[]string{}
	}
	*f.tags = append(*f.tags, kong.SplitEscaped(text, ',')...)
	return nil
}
