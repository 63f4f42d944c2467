package api

import (
	"context"
	"net/http"

	"github.com/edgehop/edgehop/control/internal/api/budget"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/qr"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/poplink"
)

type createInput[Body any] struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"For 24 hours, the same request with this key gets the first reply again."`
	Body           Body
}

// Code is the parameters of the operations on one link.
type Code struct {
	Code   string `path:"code" doc:"Percent-encoded, slashes too."`
	Domain string `query:"domain" doc:"The link's domain, unless that is the default one."`
	Matching
}

func (c Code) ref() links.Ref { return links.Ref{Domain: c.Domain, Code: c.Code, Match: c.Match} }

// Matching is the parameter that lets a code be whatever a person has pasted.
type Matching struct {
	Match links.Match `query:"match" enum:"exact,spelling,loose" default:"exact" doc:"With spelling, the code may be a short URL, or be misspelled as a PoP forgives. With loose, it may also lie beneath a link that forwards its path, or be on another domain."`
}

func (s *server) createLink(ctx context.Context, in *createInput[NewLink]) (*taggedReply[*Link], error) {
	results, err := s.Links.Create(ctx, actorOf(ctx), []links.Request{in.Body.request()}, in.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	if results[0].Refusal != nil {
		return nil, results[0].Refusal
	}
	return &taggedReply[*Link]{results[0].Link.ETag(), s.created(results[0])}, nil
}

func (s *server) createLinks(ctx context.Context, in *createInput[NewLinks]) (*reply[BulkResults], error) {
	if in.Body.URLs == nil {
		return nil, problem.New(problem.InvalidRequest, `the body must be {"urls": [...]}`)
	}
	requests := make([]links.Request, len(in.Body.URLs))
	for i, item := range in.Body.URLs {
		requests[i] = item.link.request()
		requests[i].Malformed = item.malformed
	}
	results, err := s.Links.Create(ctx, actorOf(ctx), requests, in.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	out := BulkResults{Results: make([]BulkResult, len(results))}
	replyBytes := minBulkCost
	for i, result := range results {
		if result.Refusal != nil {
			out.Results[i] = BulkResult{Status: statusOf(result.Refusal.Kind), Error: refusalProblem(result.Refusal)}
		} else {
			out.Results[i] = BulkResult{Status: http.StatusCreated, Link: s.created(result)}
			replyBytes += result.Link.Size()
		}
	}
	// The reply is all that is left, however slowly it is read.
	budget.Correct(ctx, budget.Cost{Lane: budget.Bulk, Bytes: 2 * int64(replyBytes)})
	return &reply[BulkResults]{out}, nil
}

// request takes an empty value for one that was left out, as clients in many languages cannot tell them apart.
func (n NewLink) request() links.Request {
	r := links.Request{Patch: n.Patch, Domain: n.Domain, Alias: n.CustomAlias, Random: n.Random, Reuse: n.Reuse}
	r.Destination = &n.Destination
	if r.Title != nil && *r.Title == "" {
		r.Title = nil
	}
	if r.Tags != nil && len(*r.Tags) == 0 {
		r.Tags = nil
	}
	if r.RedirectStatus != nil && *r.RedirectStatus == 0 {
		r.RedirectStatus = nil
	}
	if n.ExpiresAt != nil && !n.ExpiresAt.IsZero() {
		r.ExpiresAt = link.SetTime(*n.ExpiresAt)
	}
	return r
}

// LinkFilter selects from the links, for a list or an export.
type LinkFilter struct {
	Text string `query:"q" doc:"Words that must all be in the code, destination, title, tags or external ID, in any letter case; or a short URL."`
	Tagged
	Domain      string   `query:"domain" doc:"By default, all domains."`
	Owner       string   `query:"owner" doc:"Only this account's or team's links."`
	ExternalID  string   `query:"externalId" doc:"Exactly this one."`
	Set         string   `query:"set" doc:"Only the links that a set with this name has made."`
	States      []string `query:"state,explode" enum:"active,scheduled,expired,used-up,blocked,deleted,taken-down" doc:"Repeat it for any of several."`
	CreatedFrom string   `query:"createdFrom" example:"2030-01-01" doc:"A date or a time."`
	CreatedTo   string   `query:"createdTo" example:"2030-01-31" doc:"A date, which is included, or a time, which is not."`
	Zone        string   `query:"tz" example:"Europe/Lisbon" doc:"The IANA time zone of those dates. UTC by default."`
}

func (f LinkFilter) query() (catalog.Query, error) {
	zone, err := zoneNamed(f.Zone)
	return catalog.Query{
		Text: f.Text, Tags: f.Tags, Domain: f.Domain, Owner: f.Owner, ExternalID: f.ExternalID, Set: f.Set,
		States:      each(f.States, func(state string) link.State { return link.State(state) }),
		CreatedFrom: f.CreatedFrom, CreatedTo: f.CreatedTo, Zone: zone,
	}, err
}

// LinkQuery asks for a page of links.
type LinkQuery struct {
	Paging
	LinkFilter
	Order          string `query:"sort" default:"newest" enum:"newest,oldest,clicks" doc:"By when a link was added here, or the top 1,000 by clicks."`
	IncludeDeleted bool   `query:"includeDeleted"`
}

func (s *server) listLinks(ctx context.Context, in *LinkQuery) (*reply[LinkPage], error) {
	q, err := in.query()
	if err != nil {
		return nil, err
	}
	q.IncludeDeleted = in.IncludeDeleted
	q.Order = catalog.Order(in.Order)
	q.Cursor = in.Cursor
	q.Limit = in.Limit
	entries, next, err := s.Catalog.List(ctx, actorOf(ctx), q)
	out := LinkPage{URLs: each(entries, presentWhole)}
	if next != "" {
		out.NextCursor = &next
	}
	return &reply[LinkPage]{out}, err
}

func (s *server) getLink(ctx context.Context, in *Code) (*taggedReply[Link], error) {
	entry, err := s.Catalog.Get(ctx, actorOf(ctx), in.ref())
	if err != nil {
		return nil, err
	}
	return &taggedReply[Link]{entry.Link.ETag(), presentWhole(*entry)}, nil
}

type linkChangeInput[Body any] struct {
	Code
	Conditions
	Wait
	Body Body
}

func (in *linkChangeInput[Body]) ref() links.Ref { return in.guard(in.Code.ref()) }

func (s *server) editLink(ctx context.Context, in *linkChangeInput[LinkChanges]) (*taggedReply[EditedLink], error) {
	l, err := s.Links.Edit(ctx, actorOf(ctx), in.ref(), link.Patch(in.Body))
	return s.changedLink(ctx, in.Wait, l, err)
}

// changedLink answers a change to a link, given how that went, with the link and its receipt.
func (s *server) changedLink(ctx context.Context, w Wait, l *link.Link, err error) (*taggedReply[EditedLink], error) {
	if err != nil {
		return nil, err
	}
	purged := s.awaitChange(ctx, w, l.Version)
	entries, err := s.Catalog.Describe(ctx, *l)
	if err != nil {
		return nil, err
	}
	return &taggedReply[EditedLink]{l.ETag(), EditedLink{present(&entries[0]), purged}}, nil
}

type linkWaitInput struct {
	Code
	Conditions
	Wait
}

func (in *linkWaitInput) ref() links.Ref { return in.guard(in.Code.ref()) }

func (s *server) deleteLink(ctx context.Context, in *linkWaitInput) (*reply[Purged], error) {
	l, err := s.Links.Delete(ctx, actorOf(ctx), in.ref())
	if err != nil {
		return nil, err
	}
	return &reply[Purged]{s.awaitChange(ctx, in.Wait, l.Version)}, nil
}

type qrInput struct {
	Code
	Format qr.Format `query:"format" enum:"png,svg" default:"png"`
	Size   int       `query:"size" minimum:"64" maximum:"2048" default:"512" doc:"The width and height, in pixels."`
}

type qrReply struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (s *server) getQRCode(ctx context.Context, in *qrInput) (*qrReply, error) {
	l, err := s.Links.Get(ctx, actorOf(ctx), in.ref())
	if err != nil {
		return nil, err
	}
	code, err := qr.New(poplink.ScanURL(s.Links.ShortURL(l)))
	if err != nil {
		return nil, err
	}
	file, err := code.Image(in.Format, in.Size)
	return &qrReply{ContentType: in.Format.MediaType(), Body: file}, err
}
