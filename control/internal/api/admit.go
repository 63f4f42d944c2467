package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api/budget"
	"github.com/edgehop/edgehop/control/internal/store"
)

// audience is the roles that may call a route. The use cases then keep a member to what is their own.
type audience string

const (
	everyone  audience = "every account"
	writers   audience = "admins, editors and members"
	watchers  audience = "admins and read-only accounts"
	overseers audience = "admins, editors and read-only accounts"
	admins    audience = "admins"

	audienceKey = "audience"
	scopesKey   = "scopes"
)

// needs opens an operation to keys that have one of some scopes. Without it, every scoped key is refused.
func needs(anyOf ...store.Scope) option {
	return func(op *huma.Operation) {
		op.Metadata[scopesKey] = anyOf
		op.Description += " A scoped key needs " + access.JoinScopes(anyOf, " or ") + "."
	}
}

// admits takes a route that names no audience for the admins'.
func (who audience) admits(a access.Actor) bool {
	return who == everyone || who == writers && a.Writes() || who == overseers && a.SeesAll() || who == watchers && a.Watches() || a.IsAdmin()
}

type actorKey struct{}

// actorOf returns whose request it is.
func actorOf(ctx context.Context) access.Actor {
	actor, _ := ctx.Value(actorKey{}).(access.Actor)
	return actor
}

// admit checks the key, its role and the declared size, and waits for a share of the budget, before any of the body is read.
func (s *server) admit(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	refuse := func(status int, detail string) {
		if r.ContentLength != 0 {
			ctx.SetHeader("Connection", "close") // or net/http would wait for the body first
		}
		_ = huma.WriteErr(s.api, ctx, status, detail) // the caller may have gone
	}
	scheme, key, _ := strings.Cut(ctx.Header("Authorization"), " ")
	actor, known := s.Accounts.Authenticate(strings.TrimSpace(key))
	if !strings.EqualFold(scheme, "Bearer") || !known {
		ctx.SetHeader("WWW-Authenticate", "Bearer")
		refuse(http.StatusUnauthorized, `the API key is missing, wrong, expired or revoked, or its account is suspended: send "Authorization: Bearer KEY"; the first key is in the data folder's admin.key`)
		return
	}
	scopes, _ := ctx.Operation().Metadata[scopesKey].([]store.Scope)
	if err := actor.CheckScope(scopes...); err != nil {
		refuse(http.StatusForbidden, err.Error())
		return
	}
	if who, _ := ctx.Operation().Metadata[audienceKey].(audience); !who.admits(actor) {
		refuse(http.StatusForbidden, fmt.Sprintf("this is for %s, and the role of account %q is %s", who, actor.Name, actor.Role))
		return
	}
	limit := ctx.Operation().MaxBodyBytes
	if r.ContentLength > limit {
		refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body has %d bytes, and the limit is %d", r.ContentLength, limit))
		return
	}
	if r.ContentLength < 0 {
		// huma closes a body before it replies, and closing a chunked one waits for more of it.
		r.Body = http.MaxBytesReader(w, io.NopCloser(r.Body), limit)
	}
	if err := s.reserve(ctx.Operation(), r, actor); err != nil {
		s.refuseEarly(ctx, err)
		return
	}
	if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		r.Header.Set("Content-Type", "application/json") // what "curl -d" calls any body
	}
	next(huma.WithValue(ctx, actorKey{}, actor))
}

// refuseEarly answers with a use case's error, in place of the operation.
func (s *server) refuseEarly(ctx huma.Context, err error) {
	if withHeaders, ok := errors.AsType[huma.HeadersError](s.translate(err)); ok {
		ctx.SetHeader("Retry-After", withHeaders.GetHeaders().Get("Retry-After"))
	}
	p := s.problemOf(err)
	ctx.SetHeader("Content-Type", "application/problem+json")
	ctx.SetStatus(p.Status)
	_ = json.NewEncoder(ctx.BodyWriter()).Encode(p) // the caller may have gone
}

const (
	laneKey = "lane"

	// A JSON value, however short, can take valueBytes to decode and validate.
	// A body with over plainValues of them is charged for that.
	valueBytes  = 1 << 10
	plainValues = 200
	// bulkGrowth allows for a bulk body of tiny values, or one that reuses long links.
	// The largest body takes maxBulkCost, as it can have only maxBulkValues.
	bulkGrowth  = 128
	minBulkCost = 1 << 20
	maxBulkCost = 64 << 20
)

// inLane names an operation's lane of the budget. By default a GET is a page, and all else is small.
func inLane(lane budget.Lane) option {
	return func(op *huma.Operation) { op.Metadata[laneKey] = lane }
}

func laneOf(op *huma.Operation) budget.Lane {
	if lane, named := op.Metadata[laneKey].(budget.Lane); named {
		return lane
	}
	if op.Method == http.MethodGet {
		return budget.Pages
	}
	return budget.Small
}

// reserve waits for a request's share of the budget.
func (s *server) reserve(op *huma.Operation, r *http.Request, actor access.Actor) error {
	length := budget.Length(r, op.MaxBodyBytes)
	party := budget.Account(actor.ID)
	switch laneOf(op) {
	case budget.Bulk:
		return s.reserveBulk(r, actor, length)
	case budget.Pages:
		return budget.Reserve(r.Context(), party, budget.PageCost())
	case budget.Files:
		return budget.Reserve(r.Context(), party, budget.FileCost())
	default:
		return reserveSmall(r, party, length, op.RequestBody != nil)
	}
}

// reserveBulk asks about the account's create rate before the wait and after it, so that what would be refused is not read.
func (s *server) reserveBulk(r *http.Request, actor access.Actor, length int64) error {
	if err := s.checkCreateRate(r, actor); err != nil {
		return err
	}
	cost := budget.Cost{Lane: budget.Bulk, Bytes: min(minBulkCost+bulkGrowth*length, maxBulkCost)}
	if err := budget.Reserve(r.Context(), budget.Account(actor.ID), cost); err != nil {
		return err
	}
	return s.checkCreateRate(r, actor)
}

func (s *server) checkCreateRate(r *http.Request, actor access.Actor) error {
	if r.Header.Get("Idempotency-Key") != "" {
		return nil // it may be a repeat, which is owed its answer
	}
	err := s.Links.CheckRate(actor)
	if err != nil {
		budget.DiscardBody(r.Context())
	}
	return err
}

// reserveSmall reads the body, since its length alone does not say what decoding it will take.
func reserveSmall(r *http.Request, party budget.Party, length int64, takesBody bool) error {
	ctx := r.Context()
	if err := budget.Reserve(ctx, party, budget.BodyCost(budget.Small, length)); err != nil {
		return err
	}
	if length == 0 || !takesBody {
		return nil
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		r.Body = io.NopCloser(brokenBody{err})
		return nil //nolint:nilerr // huma meets the same error, and words the refusal
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	budget.Correct(ctx, budget.BodyCost(budget.Small, int64(len(body))))
	if values := countValues(body); values > plainValues {
		return budget.Reserve(ctx, party, budget.Cost{Lane: budget.Bulk, Bytes: int64(values) * valueBytes})
	}
	return nil
}

// brokenBody repeats the error with which reading a body ended.
type brokenBody struct{ err error }

func (b brokenBody) Read([]byte) (int, error) { return 0, b.err }

// countValues is no less than the number of values in a JSON text. It counts one too many for each empty array or object.
func countValues(text []byte) int {
	values := 1
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == ',' || c == '[' || c == '{'):
			values++
		}
	}
	return values
}
