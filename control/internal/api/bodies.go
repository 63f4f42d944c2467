package api

import (
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/plaintext"
)

// NewLink asks for a link. Its own Destination and ExpiresAt take the place of the Patch's.
type NewLink struct {
	Destination string     `json:"longUrl" doc:"The destination: a URL of up to 32 KiB, whose scheme is http, https or one that the server allows." example:"https://example.com/lunch"`
	CustomAlias string     `json:"customAlias,omitempty" doc:"A code of your choice."`
	Domain      string     `json:"domain,omitempty" doc:"One of the short domains. By default, the base URL's."`
	Random      bool       `json:"random,omitempty" doc:"Use a long code that cannot be guessed."`
	Reuse       bool       `json:"reuse,omitempty" doc:"Return your existing link, if one has this destination, status and expiry."`
	ExpiresAt   *time.Time `json:"expiresAt,omitempty" doc:"When the link ends. Without it, the server's --default-ttl applies."`
	link.Patch
}

// TransformSchema implements huma.SchemaTransformer. A new link's tags may be null, for none.
func (NewLink) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	schema.Properties["tags"].Nullable = true
	return schema
}

// LinkChanges are the fields to change. Those left out stay as they are.
type LinkChanges link.Patch

// Link is a link, as its owner sees it.
type Link struct {
	ShortCode string `json:"shortCode"`
	ShortURL  string `json:"shortUrl"`
	link.Settings
	// These three are in every reply, where Settings would leave them out.
	Title     string     `json:"title"`
	Tags      []string   `json:"tags" nullable:"false"`
	ExpiresAt *time.Time `json:"expiresAt" nullable:"true"`

	Domain         string     `json:"domain"`
	State          string     `json:"state" enum:"active,expired,deleted,taken-down,blocked,scheduled,used-up"`
	Owner          string     `json:"owner" doc:"The name of its account or team."`
	CreatedAt      time.Time  `json:"createdAt"`
	UpdatedAt      time.Time  `json:"updatedAt"`
	DeletedAt      *time.Time `json:"deletedAt,omitempty"`
	Visits         *int       `json:"visits,omitempty" doc:"How many of maxVisits are used."`
	HasPassword    bool       `json:"hasPassword,omitempty"`
	ETag           string     `json:"etag" doc:"As the ETag header."`
	Set            string     `json:"set,omitempty" doc:"The set that made it, and may prune it."`
	Reused         bool       `json:"reused,omitempty" doc:"In reply to reuse: the link already existed."`
	TotalClicks    *uint64    `json:"totalClicks,omitempty" doc:"People's clicks, ever. In reply to GET only."`
	BotClicks      *uint64    `json:"botClicks,omitempty"`
	ImportedClicks uint64     `json:"importedClicks,omitempty" doc:"The part of totalClicks from before it was imported."`
	Takedown       *Takedown  `json:"takedown,omitempty"`
	Preview        *Preview   `json:"preview,omitempty" doc:"With --fetch-previews, once the destination has been fetched. In reply to GET only."`
}

// Preview is what a destination said of itself. It is a stranger's text.
type Preview struct {
	Title       string    `json:"title,omitempty"`
	Description string    `json:"description,omitempty"`
	Image       string    `json:"image,omitempty"`
	SiteName    string    `json:"siteName,omitempty"`
	FinalURL    string    `json:"finalUrl,omitempty" doc:"Where its redirects ended."`
	Error       string    `json:"error,omitempty" doc:"Why it could not be read."`
	FetchedAt   time.Time `json:"fetchedAt"`
}

// LinkPage is part of the list of links.
type LinkPage struct {
	URLs       []Link  `json:"urls" nullable:"false"`
	NextCursor *string `json:"nextCursor" doc:"null on the last page."`
}

// NewLinks asks for many links.
type NewLinks struct {
	URLs bulkItems `json:"urls" nullable:"false" maxItems:"1000"`
}

// BulkResults answer NewLinks, in order.
type BulkResults struct {
	Results []BulkResult `json:"results" nullable:"false"`
}

// BulkResult has the status and body that the request would have got alone.
type BulkResult struct {
	Status int      `json:"status"`
	Link   *Link    `json:"link,omitempty"`
	Error  *Problem `json:"error,omitempty"`
}

// EditedLink answers an edit, a takedown or a restore.
type EditedLink struct {
	Link
	Purged
}

// created shows a link as it was when it was made, so that a replayed reply is the same.
func (s *server) created(result links.Result) *Link {
	l := present(new(s.Catalog.Outline(result.Link, result.Link.UpdatedAt)))
	l.Reused = result.Reused
	return &l
}

// each presents a list. It never returns nil, which would be null in JSON.
func each[Item, Shown any](items []Item, present func(Item) Shown) []Shown {
	shown := make([]Shown, len(items))
	for i, item := range items {
		shown[i] = present(item)
	}
	return shown
}

// presentWhole adds what is not on the link's row.
func presentWhole(e catalog.Entry) Link {
	shown := present(&e)
	shown.TotalClicks = new(e.Clicks.People)
	shown.BotClicks = new(e.Clicks.Bots)
	if p := e.Preview; p != nil {
		shown.Preview = &Preview{
			Title: plaintext.StripBidi(p.Title), Description: plaintext.StripBidi(p.Description), Image: p.Image, SiteName: plaintext.StripBidi(p.SiteName),
			FinalURL: p.FinalURL, Error: p.Failure, FetchedAt: time.UnixMilli(p.FetchedAt).UTC(),
		}
	}
	return shown
}

func present(e *catalog.Entry) Link {
	l := &e.Link
	shown := Link{
		ShortCode: l.Code, ShortURL: e.ShortURL, Domain: e.Host, Owner: e.Owner, State: string(e.State),
		Settings: l.Settings, Title: l.Title, Tags: append([]string{}, l.Tags...), ExpiresAt: optionalTime(l.ExpiresAt),
		CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, DeletedAt: optionalTime(l.DeletedAt),
		ETag: l.ETag(), Set: l.Set.Name, HasPassword: l.HasPassword(), ImportedClicks: l.ImportedClicks,
	}
	if t := l.Takedown; !t.At.IsZero() {
		shown.Takedown = &Takedown{At: t.At, Grounds: Grounds{Reason: t.Reason, Legal: t.Legal}}
	}
	if l.MaxVisits > 0 {
		shown.Visits = new(l.Visits)
	}
	return shown
}

func optionalTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	t = t.UTC().Truncate(time.Millisecond)
	return &t
}

// nullableTime describes a link.TimeChange.
type nullableTime struct{}

// Schema implements huma.SchemaProvider.
func (nullableTime) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true, Extensions: omittedIfUnset()}
}

// omittedIfUnset is for a field whose null removes something. Generated Go clients would send null whenever it is not set.
func omittedIfUnset() map[string]any { return map[string]any{"x-omitempty": true} }

// anyObject describes a link.Metadata.
type anyObject struct{}

// Schema implements huma.SchemaProvider.
func (anyObject) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}
