package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// maxSelectionBody holds a thousand of the longest codes, and an edit.
const maxSelectionBody = 1 << 20

// Selected names one of the links that a bulk change is for.
type Selected struct {
	ShortCode string `json:"shortCode"`
	Domain    string `json:"domain,omitempty" doc:"By default, the base URL's."`
	ETag      string `json:"etag,omitempty" doc:"As If-Match: leave the link alone if it has changed since this was read."`
}

// Selection is the links that a bulk change is for.
type Selection struct {
	URLs []Selected `json:"urls" nullable:"false" minItems:"1" maxItems:"1000"`
}

// BulkEdit is one change for many links.
type BulkEdit struct {
	Selection
	Changes    LinkChanges `json:"changes,omitzero" required:"false"`
	AddTags    []string    `json:"addTags,omitempty" maxItems:"100" doc:"Added to the tags that each link has."`
	RemoveTags []string    `json:"removeTags,omitempty" maxItems:"100"`
}

// BulkOutcomes answer a Selection, in order, with one receipt for all.
type BulkOutcomes struct {
	Results []BulkOutcome `json:"results" nullable:"false"`
	Purged
}

// BulkOutcome has the status that the change would have got alone.
type BulkOutcome struct {
	Status int `json:"status"`
	Selected
	Error *Problem `json:"error,omitempty"`
}

// TransformSchema implements huma.SchemaTransformer.
func (BulkOutcome) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	schema.Properties["etag"].Description = "The link's new one."
	return schema
}

type bulkChangeInput[Body any] struct {
	Matching
	Wait
	Body Body
}

func (s Selection) refs(match links.Match) []links.Ref {
	return each(s.URLs, func(l Selected) links.Ref {
		return links.Ref{Domain: l.Domain, Code: l.ShortCode, Match: match, If: links.Precondition{Match: l.ETag}}
	})
}

func (s *server) editLinks(ctx context.Context, in *bulkChangeInput[BulkEdit]) (*reply[BulkOutcomes], error) {
	e := links.BulkEdit{Patch: link.Patch(in.Body.Changes), AddTags: in.Body.AddTags, RemoveTags: in.Body.RemoveTags}
	if e.Patch == (link.Patch{}) && len(e.AddTags)+len(e.RemoveTags) == 0 {
		return nil, problem.New(problem.InvalidRequest, "there is nothing to change: send changes, addTags or removeTags")
	}
	outcomes, err := s.Links.EditMany(ctx, actorOf(ctx), in.Body.refs(in.Match), e)
	if err != nil {
		return nil, err
	}
	return s.changedLinks(ctx, in.Wait, in.Body.Selection, outcomes), nil
}

func (s *server) deleteLinks(ctx context.Context, in *bulkChangeInput[Selection]) (*reply[BulkOutcomes], error) {
	outcomes, err := s.Links.DeleteMany(ctx, actorOf(ctx), in.Body.refs(in.Match))
	if err != nil {
		return nil, err
	}
	return s.changedLinks(ctx, in.Wait, in.Body, outcomes), nil
}

func (s *server) changedLinks(ctx context.Context, w Wait, selection Selection, outcomes links.Outcomes) *reply[BulkOutcomes] {
	results := make([]BulkOutcome, len(outcomes))
	for i, o := range outcomes {
		results[i] = BulkOutcome{Status: http.StatusOK, Selected: selection.URLs[i]}
		results[i].ETag = o.ETag
		if o.Refusal != nil {
			results[i].Status = statusOf(o.Refusal.Kind)
			results[i].Error = refusalProblem(o.Refusal)
		}
	}
	return &reply[BulkOutcomes]{BulkOutcomes{Results: results, Purged: s.awaitChange(ctx, w, outcomes.Version())}}
}
