// Life takes a link from its making to its takedown, through a client that was generated from /openapi.json.
// Its arguments are the API's URL and a PoP's, and EDGEHOP_KEY is an admin's key.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"reflect"
	"strings"
	"time"
)

const (
	code   = "docs/café"
	lunch  = "https://example.com/lunch"
	dinner = "https://example.com/dinner"
	wait   = "1m"
)

type life struct {
	ctx context.Context
	api *ClientWithResponses
	pop string
}

func main() {
	log.SetFlags(0)
	authorize := WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+os.Getenv("EDGEHOP_KEY"))
		return nil
	})
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	l := life{ctx: ctx, api: must(NewClientWithResponses(os.Args[1], authorize)), pop: os.Args[2]}
	l.create()
	l.count()
	l.edit()
	l.deleteAndRestore()
	l.manageMany()
	l.takeDown()
	fmt.Println("The link has lived its whole life.")
}

func (l life) create() {
	made := must(l.api.CreateLinkWithResponse(l.ctx, nil, NewLink{
		LongUrl: lunch, CustomAlias: new(code), ExpiresAt: new(time.Now().Add(time.Hour)),
		ExternalId: new("order-17"), Metadata: &map[string]any{"shop": "Lisbon"},
	}))
	want("a create", made.StatusCode(), http.StatusCreated)
	found := must(l.api.ListLinksWithResponse(l.ctx, &ListLinksParams{ExternalId: new("order-17"), State: &[]ListLinksParamsState{"active", "expired"}}))
	want("the metadata", *found.JSON200.Urls[0].Metadata, map[string]any{"shop": "Lisbon"})
	l.visit(http.StatusFound, lunch)
}

func (l life) count() {
	for must(l.api.GetLinkAnalyticsWithResponse(l.ctx, code, nil)).JSON200.TotalClicks == 0 {
		time.Sleep(100 * time.Millisecond)
	}
}

func (l life) edit() {
	seen := must(l.api.GetLinkWithResponse(l.ctx, code, nil))
	guard := &EditLinkParams{IfMatch: seen.Headers200.ETag, Wait: new(wait)}
	edited := must(l.api.EditLinkWithResponse(l.ctx, code, guard, LinkChanges{LongUrl: new(dinner)}))
	want("an edit's receipt", edited.JSON200.Purge.Confirmed, []string{"local"})
	want("the expiry, which the edit did not name", edited.JSON200.ExpiresAt, seen.JSON200.ExpiresAt)
	l.visit(http.StatusFound, dinner)

	late := must(l.api.EditLinkWithResponse(l.ctx, code, guard, LinkChanges{Title: new("Late")}))
	want("a stale ETag", *late.ApplicationproblemJSONDefault.Type, "urn:edgehop:problem:precondition-failed")

	replaced := must(l.api.PutLinkWithResponse(l.ctx, code, &PutLinkParams{Wait: new(wait)}, WholeLink{LongUrl: lunch}))
	want("the expiry after a PUT", replaced.JSON200.ExpiresAt, nil)
	l.visit(http.StatusFound, lunch)
}

func (l life) deleteAndRestore() {
	must(l.api.DeleteLinkWithResponse(l.ctx, code, &DeleteLinkParams{Wait: new(wait)}))
	l.visit(http.StatusGone, "")
	must(l.api.RestoreLinkWithResponse(l.ctx, code, &RestoreLinkParams{Wait: new(wait)}))
	l.visit(http.StatusFound, lunch)
}

func (l life) manageMany() {
	selection := []Selected{{ShortCode: code}}
	must(l.api.EditLinksWithResponse(l.ctx, nil, BulkEdit{Urls: selection, AddTags: &[]string{"print"}}))
	want("the tags", must(l.api.ListTagsWithResponse(l.ctx, nil)).JSON200.Counts, []TagCount{{Name: "print", Links: 1}})
	must(l.api.DeleteLinksWithResponse(l.ctx, &DeleteLinksParams{Wait: new(wait)}, Selection{Urls: selection}))
	l.visit(http.StatusGone, "")
	want("a PUT of a deleted alias", must(l.api.PutLinkWithResponse(l.ctx, code, nil, WholeLink{LongUrl: lunch})).JSON201.State, "active")

	file := strings.NewReader("alias,url\n" + code + "," + dinner)
	applied := must(l.api.ApplyLinksWithBodyWithResponse(l.ctx, &ApplyLinksParams{Wait: new(wait)}, "application/octet-stream", file))
	want("an apply", applied.JSON200.Updated, 1)
	l.visit(http.StatusFound, dinner)
}

func (l life) takeDown() {
	must(l.api.TakeDownLinkWithResponse(l.ctx, code, &TakeDownLinkParams{Wait: new(wait)}, Grounds{Reason: "Court order", Legal: new(true)}))
	l.visit(http.StatusUnavailableForLegalReasons, "")
}

func (l life) visit(status int, location string) {
	r := must(http.NewRequestWithContext(l.ctx, http.MethodGet, l.pop+"/"+code, http.NoBody))
	r.Header.Set("User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0")
	answer := must(http.DefaultTransport.RoundTrip(r))
	defer answer.Body.Close()
	want("a visit's status", answer.StatusCode, status)
	want("a visit's destination", answer.Header.Get("Location"), location)
}

func want[T any](what string, got, wanted T) {
	if !reflect.DeepEqual(got, wanted) {
		log.Panicf("%s: got %v, want %v", what, got, wanted)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
