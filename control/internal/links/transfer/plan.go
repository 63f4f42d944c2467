package transfer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
)

const (
	// maxPlanBytes ends the list of changes, at about 20,000 usual ones. The counts go on.
	maxPlanBytes = 4 << 20
	// changeBytes is about what a change takes beside its text.
	changeBytes = 128
	// maxShown cuts a value in the plan, in characters.
	maxShown = 300
)

// Plan is what an apply did or, in a dry run, would do. Its JSON is the API's.
type Plan struct {
	DryRun    bool   `json:"dryRun"`
	Format    string `json:"format" doc:"What the file was recognised as."`
	Set       string `json:"name,omitempty" doc:"The set's."`
	Owner     string `json:"owner" doc:"The set's."`
	Rows      int    `json:"rows"`
	Created   int    `json:"created"`
	Updated   int    `json:"updated"`
	Restored  int    `json:"restored" doc:"Links that had been deleted, and are back."`
	Deleted   int    `json:"deleted" doc:"Those that were pruned, or that the file has as deleted."`
	Unchanged int    `json:"unchanged"`
	Refused   int    `json:"refused"`
	NotPruned string `json:"notPruned,omitempty" doc:"Why nothing was pruned, though that was asked for."`

	Changes    []Change           `json:"changes" nullable:"false" doc:"In the file's order, with the pruned links last. The list ends at 4 MiB."`
	Refusals   []Refusal          `json:"refusals" nullable:"false" doc:"The first 100."`
	Notes      []formats.FileNote `json:"notes" nullable:"false" doc:"What was assumed, changed or left out."`
	NewDomains []string           `json:"newDomains,omitempty" doc:"Those that are registered for the file's links."`
	Outline

	// Version is the change that PoPs must confirm.
	Version uint64 `json:"-"`
}

// Changed counts the links that change.
func (p *Plan) Changed() int { return p.Created + p.Updated + p.Restored + p.Deleted }

// Change is one link's part in a plan.
type Change struct {
	Action   links.Action  `json:"action" enum:"create,update,restore,delete"`
	Line     int           `json:"line,omitempty" doc:"Left out for a link that is pruned."`
	ShortURL string        `json:"shortUrl" doc:"In a dry run, empty if its code would be generated."`
	LongURL  string        `json:"longUrl" doc:"Its first 300 characters."`
	Fields   []FieldChange `json:"fields,omitempty"`
}

// FieldChange shows a field before and after, as up to 300 characters of JSON. Each is empty for none.
type FieldChange struct {
	Name string `json:"name" example:"longUrl"`
	From string `json:"from"`
	To   string `json:"to"`
}

// planner writes a plan down, step by step.
type planner struct {
	*Service
	plan  *Plan
	notes formats.Notes
	bytes int
}

func newPlanner(s *Service, file *formats.File, set link.Set, dryRun bool) *planner {
	return &planner{Service: s, plan: &Plan{
		DryRun: dryRun, Format: file.Format, Rows: file.Rows, Set: set.Name, Owner: s.config.Accounts.Profile(set.Owner).Name,
		Changes: []Change{}, Refusals: []Refusal{},
	}}
}

func (p *planner) add(step links.Step) {
	if step.OtherOwner {
		p.notes.Add(step.Line, "Links that belong to another owner than the file gives them stay with that owner")
	}
	switch step.Action {
	case links.Refuse:
		row := formats.Row{Line: step.Line, Link: formats.Link{Domain: step.After.Domain, Code: step.After.Code, Settings: step.After.Settings}}
		p.refuse(refusalOf(&row, step.Refusal.Detail))
		return
	case links.Keep:
		p.plan.Unchanged++
		return
	case links.Create:
		p.plan.Created++
	case links.Update:
		p.plan.Updated++
	case links.Restore:
		p.plan.Restored++
	default:
		p.plan.Deleted++
	}
	if p.bytes < maxPlanBytes {
		p.list(step)
	}
}

func (p *planner) list(step links.Step) {
	change := Change{Action: step.Action, Line: step.Line, LongURL: shortened(step.After.Destination)}
	if step.After.Code != "" {
		change.ShortURL = p.config.Links.ShortURL(step.After)
	}
	if step.Before != nil {
		change.Fields = fieldChanges(step.Before, step.After)
	}
	p.bytes += changeBytes + len(change.ShortURL) + len(change.LongURL)
	for _, field := range change.Fields {
		p.bytes += changeBytes + len(field.From) + len(field.To)
	}
	p.plan.Changes = append(p.plan.Changes, change)
}

func (p *planner) refuse(r Refusal) {
	p.plan.Refused++
	if len(p.plan.Refusals) < maxRefusals {
		p.plan.Refusals = append(p.plan.Refusals, r)
	}
}

func (p *planner) finish(file *formats.File, newDomains []string) *Plan {
	const afterEveryLine = 1 << 30
	slices.SortStableFunc(p.plan.Changes, func(a, b Change) int { return cmp.Or(a.Line, afterEveryLine) - cmp.Or(b.Line, afterEveryLine) })
	slices.SortStableFunc(p.plan.Refusals, func(a, b Refusal) int { return a.Line - b.Line })
	p.plan.Notes = append(append([]formats.FileNote{}, file.Notes...), p.notes...)
	p.plan.NewDomains = newDomains
	return p.plan
}

func fieldChanges(before, after *link.Link) (changes []FieldChange) {
	from := fieldsOf(before)
	to := fieldsOf(after)
	names := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if string(from[name]) != string(to[name]) {
			changes = append(changes, FieldChange{Name: name, From: shortened(string(from[name])), To: shortened(string(to[name]))})
		}
	}
	if before.PasswordHash != after.PasswordHash {
		changes = append(changes, FieldChange{Name: "password", To: "(a new one)"})
	}
	return changes
}

// fieldsOf has a link's settings and its set, by their names in the API.
func fieldsOf(l *link.Link) (fields map[string]json.RawMessage) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	shown := struct {
		link.Settings
		Set string `json:"set,omitempty"`
	}{l.Settings, l.Set.Name}
	// Checked settings encode, and what was encoded decodes.
	_ = encoder.Encode(shown)
	_ = json.Unmarshal(text.Bytes(), &fields)
	return fields
}

func shortened(text string) string { return fmt.Sprintf("%.*s", maxShown, text) }
