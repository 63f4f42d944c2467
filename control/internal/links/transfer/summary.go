package transfer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
)

const maxSamples, maxRefusals = 10, 100

// Summary is what an import did or, in a dry run, would do. Its JSON is the API's.
type Summary struct {
	DryRun   bool               `json:"dryRun"`
	Format   string             `json:"format" example:"Bitly" doc:"What the file was recognised as."`
	Rows     int                `json:"rows" doc:"Those that hold a link, or should. A row of Bitly's can hold several."`
	Imported int                `json:"imported" doc:"New links."`
	Inactive int                `json:"inactive" doc:"Those of the new links that do not redirect now: deleted, taken down, used up, yet to start, or expired with no fallback."`
	Existing int                `json:"existing" doc:"Links that were there already, and were left as they are."`
	Refused  int                `json:"refused"`
	Domains  []DomainCount      `json:"domains" nullable:"false" doc:"Where the imported and existing links are."`
	Notes    []formats.FileNote `json:"notes" nullable:"false" doc:"What was assumed, changed or left out."`
	Samples  []Sample           `json:"samples" nullable:"false" doc:"The first 10 links."`
	Refusals []Refusal          `json:"refusals" nullable:"false" doc:"The first 100."`
	Warning  string             `json:"warning,omitempty" doc:"Why some links may come in more open than they were. It is among the notes too."`
	Outline
}

// DomainCount is a domain's share of a file.
type DomainCount struct {
	Host       string `json:"host"`
	Links      int    `json:"links"`
	Default    bool   `json:"default,omitempty"`
	Registered bool   `json:"registered,omitempty" doc:"This import adds the domain."`
}

// Sample shows how a row was read.
type Sample struct {
	Line      int       `json:"line"`
	Domain    string    `json:"domain"`
	Site      string    `json:"site" doc:"The domain as people read it, with its port."`
	Code      string    `json:"shortCode" doc:"In a dry run, empty if it would be generated."`
	LongURL   string    `json:"longUrl"`
	Title     string    `json:"title"`
	Tags      []string  `json:"tags" nullable:"false"`
	Clicks    uint64    `json:"totalClicks"`
	CreatedAt time.Time `json:"createdAt"`
	State     string    `json:"state"`
	Existing  bool      `json:"existing,omitempty" doc:"It was there already."`

	RedirectStatus int       `json:"redirectStatus"`
	ForwardQuery   bool      `json:"forwardQuery,omitempty"`
	ForwardPath    bool      `json:"forwardPath,omitempty"`
	Template       bool      `json:"template,omitempty"`
	StartsAt       time.Time `json:"startsAt,omitzero" required:"false"`
	ExpiresAt      time.Time `json:"expiresAt,omitzero" required:"false"`
	MaxVisits      int       `json:"maxVisits,omitempty"`
}

// Refusal is a row that was not imported.
type Refusal struct {
	Line   int    `json:"line"`
	Link   string `json:"link" doc:"Its short link or, with none, the start of its destination."`
	Reason string `json:"reason"`
}

// Progress counts rows. Done reaches Total before the summary comes.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

func refusalOf(row *formats.Row, reason string) Refusal {
	name := row.Link.Destination
	if row.Link.Code != "" {
		name = strings.TrimPrefix(formats.Host(row.Link.Domain)+"/"+row.Link.Code, "/")
	}
	return Refusal{Line: row.Line, Link: fmt.Sprintf("%.300s", name), Reason: fmt.Sprintf("%.1000s", reason)}
}

func (j *job) countRefusal(r Refusal) {
	j.summary.Refused++
	if len(j.summary.Refusals) < maxRefusals {
		j.summary.Refusals = append(j.summary.Refusals, r)
	}
	if j.Refused != nil {
		j.Refused(r)
	}
}

func (j *job) countLink(line int, l *link.Link, existed bool) {
	now := j.config.Now()
	if existed {
		j.summary.Existing++
	} else {
		j.summary.Imported++
	}
	if !existed && (!l.Redirects(now) || !l.Started(now)) {
		j.summary.Inactive++
	}
	j.perDomain[l.Domain]++
	if len(j.summary.Samples) < maxSamples {
		domain := j.config.Domains.Get(l.Domain)
		j.summary.Samples = append(j.summary.Samples, Sample{
			Line: line, Domain: domain.Host, Site: domain.Site(), Code: l.Code, LongURL: l.Destination, Title: l.Title,
			Tags: l.Tags, Clicks: l.ImportedClicks, CreatedAt: l.CreatedAt, State: string(l.State(now)), Existing: existed,
			RedirectStatus: l.RedirectStatus, ForwardQuery: l.ForwardQuery, ForwardPath: l.ForwardPath, Template: l.Template, StartsAt: l.StartsAt, ExpiresAt: l.ExpiresAt, MaxVisits: l.MaxVisits,
		})
	}
}

// countDomains puts the largest first.
func (j *job) countDomains() {
	for name, n := range j.perDomain {
		d := j.config.Domains.Get(name)
		j.summary.Domains = append(j.summary.Domains, DomainCount{Host: d.Host, Links: n, Default: d.Default, Registered: slices.Contains(j.storing.Domains(), name)})
	}
	slices.SortFunc(j.summary.Domains, func(a, b DomainCount) int { return cmp.Or(b.Links-a.Links, strings.Compare(a.Host, b.Host)) })
}
