package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/wallclock"
	"github.com/edgehop/edgehop/shared/program"
)

type auditCommand struct {
	Link    string `placeholder:"CODE" help:"Only what was done to this link."`
	Actor   string `placeholder:"ACCOUNT" help:"Only what this account did."`
	Account string `env:"EDGEHOP_AUDIT_ACCOUNT" placeholder:"NAME" help:"Only what was done to this account or team."`
	KeyID   string `name:"key-id" placeholder:"ID" help:"Only what was done with this key, from \"key list\"."`
	Action  string `env:"EDGEHOP_AUDIT_ACTION" placeholder:"ACTION" help:"Only this action, such as link.delete, or all of a kind, such as link."`
	From    string `env:"EDGEHOP_AUDIT_FROM" placeholder:"WHEN" help:"Only since then: 7d (ago), 2030-01-31 (that day's start) or 2030-01-31T12:00:00Z."`
	To      string `env:"EDGEHOP_AUDIT_TO" placeholder:"WHEN" help:"Only before then. A date includes that day."`
	domainFlag
	pageFlags
	clientFlags
}

// parsePast reads a flag that is a time, a duration before now, or a date. Of a date it takes the start, some days later.
func parsePast(flag, text string, now time.Time, daysLater int) (time.Time, error) {
	var ago program.Duration
	if text == "" {
		return time.Time{}, nil
	}
	if ago.UnmarshalText([]byte(text)) == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return wallclock.In(day.AddDate(0, 0, daysLater), now.Location()), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, fmt.Errorf("%s: %q is not a duration (7d), a date (2030-01-31) or a time (2030-01-31T12:00:00Z)", flag, text)
	}
	return at, nil
}

func (a *auditCommand) Run(ctx context.Context) error {
	from, fromErr := parsePast("--from", a.From, time.Now(), 0)
	to, toErr := parsePast("--to", a.To, time.Now(), 1)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	domain, code := codeArgument{a.Link, a.domainFlag}.ref()
	page, err := a.client().Audit(ctx, api.AuditQuery{
		Paging: a.paging(), Domain: domain, Code: code, Matching: api.Matching{Match: links.Loose},
		Actor: a.Actor, Account: a.Account, Key: a.KeyID, Action: a.Action, From: from, To: to,
	})
	return a.show(page, err, func() {
		rows := [][]string{{"WHEN", "WHO", "ACTION", "TARGET", "CHANGE"}}
		for _, e := range page.Entries {
			rows = append(rows, []string{formatTime(&e.At), e.Actor, e.Action, e.Target, difference(e)})
		}
		printRows(rows, "Nothing matches.")
		printMore(page.NextCursor)
	})
}

// difference names the fields that an entry changed.
func difference(e api.AuditEntry) string {
	var before, after map[string]json.RawMessage
	_ = json.Unmarshal(e.Before, &before)
	_ = json.Unmarshal(e.After, &after) // null leaves one nil
	show := func(value json.RawMessage) string {
		text := string(value)
		_ = json.Unmarshal(value, &text) // only a string needs unquoting
		return fmt.Sprintf("%.100s", cmp.Or(text, "(none)"))
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	var changes []string
	for _, name := range slices.Compact(names) {
		switch {
		case before == nil:
			changes = append(changes, name+": "+show(after[name]))
		case after == nil:
			changes = append(changes, name+" was "+show(before[name]))
		case !bytes.Equal(before[name], after[name]):
			changes = append(changes, name+": "+show(before[name])+" -> "+show(after[name]))
		}
	}
	return strings.Join(changes, "; ")
}
