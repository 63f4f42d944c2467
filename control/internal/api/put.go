package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// Conditions are the headers that guard a change to a link.
type Conditions struct {
	IfMatch     string `header:"If-Match" doc:"The link's ETag, as it was read. If the link has changed since, the answer is 412."`
	IfNoneMatch string `header:"If-None-Match" doc:"With *, the answer is 412 if the link exists and is not deleted."`
}

func (c Conditions) guard(ref links.Ref) links.Ref {
	ref.If = links.Precondition{Match: c.IfMatch, NoneMatch: c.IfNoneMatch}
	return ref
}

// taggedReply is a reply about one link.
type taggedReply[Body any] struct {
	ETag string `header:"ETag" doc:"For If-Match. Clicks do not change it."`
	Body Body
}

// WholeLink is all that a link is to be.
type WholeLink struct {
	NewLink
	ExpiresAt   link.TimeChange `json:"expiresAt,omitzero" required:"false" doc:"When the link ends. null for never. Under --default-ttl, a link that exists keeps its own if this is left out."`
	HasPassword bool            `json:"hasPassword,omitempty" doc:"With no password, keep the one that the link has."`
}

// TransformSchema implements huma.SchemaTransformer. It lets a link be sent back as it was read.
func (w WholeLink) TransformSchema(r huma.Registry, schema *huma.Schema) *huma.Schema {
	for name, property := range r.Schema(reflect.TypeFor[EditedLink](), false, "").Properties {
		if schema.Properties[name] == nil {
			ignored := *property
			ignored.ReadOnly = true
			ignored.Description = "Ignored, so that a link can be sent back as it was read."
			schema.Properties[name] = &ignored
		}
	}
	return w.NewLink.TransformSchema(r, schema)
}

type putInput struct {
	Code   string `path:"code" doc:"Percent-encoded, slashes too."`
	Domain string `query:"domain" doc:"The link's domain, unless that is the default one or the body names it."`
	Conditions
	Wait
	Body WholeLink
}

type putReply struct {
	Status int
	ETag   string `header:"ETag" doc:"For If-Match. Clicks do not change it."`
	Body   EditedLink
}

func (s *server) putLink(ctx context.Context, in *putInput) (*putReply, error) {
	if err := s.checkNaming(in); err != nil {
		return nil, err
	}
	wanted := links.Replacement{Patch: in.Body.request().Patch, KeepPassword: in.Body.HasPassword}
	wanted.ExpiresAt = in.Body.ExpiresAt
	ref := in.guard(links.Ref{Domain: cmp.Or(in.Domain, in.Body.Domain), Code: in.Code})
	l, made, err := s.Links.Put(ctx, actorOf(ctx), ref, wanted)
	changed, err := s.changedLink(ctx, in.Wait, l, err)
	if err != nil {
		return nil, err
	}
	out := &putReply{Status: http.StatusOK, ETag: changed.ETag, Body: changed.Body}
	if made {
		out.Status = http.StatusCreated
	}
	return out, nil
}

// checkNaming refuses a body that is about another link than the URL.
func (s *server) checkNaming(in *putInput) error {
	inURL, unknown := s.Domains.Find(in.Domain)
	inBody, _ := s.Domains.Find(in.Body.Domain) // the use case refuses one that is unknown, if it is the only one
	switch {
	case in.Body.Random:
		return problem.New(problem.InvalidRequest, "a link has a custom alias or a random code, not both").In("random")
	case in.Body.CustomAlias != "" && norm.NFC.String(in.Body.CustomAlias) != norm.NFC.String(in.Code):
		return problem.New(problem.InvalidRequest, "the URL names the link %.255q, and a link's code cannot change", in.Code).In("customAlias")
	case in.Domain != "" && in.Body.Domain != "" && unknown == nil && inURL != inBody:
		return problem.New(problem.InvalidRequest, "the URL and the body name different domains").In("domain")
	default:
		return nil
	}
}

// alsoCreated describes a second reply of an operation, with the body of the first.
func (s *server) alsoCreated(path string) {
	responses := s.api.OpenAPI().Paths[path].Put.Responses
	created := *responses["200"]
	created.Description = http.StatusText(http.StatusCreated)
	responses["201"] = &created
}
