package api

import (
	"context"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/store"
)

// TagQuery asks for a page of tags.
type TagQuery struct {
	Cursor string `query:"cursor" doc:"The nextCursor of the page before."`
	Limit  int    `query:"limit" default:"1000" minimum:"1" maximum:"1000"`
	Owner  string `query:"owner" doc:"Only the tags on this account's or team's links."`
}

// TagList is a page of the tags in use.
type TagList struct {
	Tags       []string   `json:"tags" nullable:"false"`
	Counts     []TagCount `json:"counts" nullable:"false" doc:"The same tags, with their counts."`
	NextCursor *string    `json:"nextCursor" doc:"null on the last page."`
}

// TagCount is a tag, and how many undeleted links have it.
type TagCount struct {
	Name  string `json:"name"`
	Links int64  `json:"links"`
}

func (s *server) listTags(ctx context.Context, in *TagQuery) (*reply[TagList], error) {
	tags, next, err := s.Catalog.Tags(ctx, actorOf(ctx), catalog.TagQuery{Owner: in.Owner, Cursor: in.Cursor, Limit: in.Limit})
	out := TagList{
		Tags:   each(tags, func(t store.Tag) string { return t.Name }),
		Counts: each(tags, func(t store.Tag) TagCount { return TagCount(t) }),
	}
	if next != "" {
		out.NextCursor = &next
	}
	return &reply[TagList]{out}, err
}

// NamedTag is the parameters of a change to a tag.
type NamedTag struct {
	Tag   string `path:"tag" doc:"Percent-encoded, in any letter case."`
	Owner string `query:"owner" doc:"Only on this account's or team's links. By default, on all that you may change."`
	Wait
}

// TagChanges rename a tag.
type TagChanges struct {
	Name string `json:"name" doc:"If a tag has this name already, the two are merged."`
}

// Retagged answers a change to a tag.
type Retagged struct {
	Links   int `json:"links" doc:"How many had the tag, and were changed."`
	Skipped int `json:"skipped" doc:"How many keep it because you cannot change them, as after a takedown."`
	Purged
}

type renameTagInput struct {
	NamedTag
	Body TagChanges
}

func (s *server) renameTag(ctx context.Context, in *renameTagInput) (*reply[Retagged], error) {
	return s.retag(ctx, in.NamedTag, func(owners store.Owners) (links.Retagged, error) {
		return s.Links.RenameTag(ctx, actorOf(ctx), owners, in.Tag, in.Body.Name)
	})
}

func (s *server) removeTag(ctx context.Context, in *NamedTag) (*reply[Retagged], error) {
	return s.retag(ctx, *in, func(owners store.Owners) (links.Retagged, error) {
		return s.Links.RemoveTag(ctx, actorOf(ctx), owners, in.Tag)
	})
}

func (s *server) retag(ctx context.Context, in NamedTag, change func(store.Owners) (links.Retagged, error)) (*reply[Retagged], error) {
	owners, err := s.Catalog.Owners(actorOf(ctx), in.Owner)
	if err != nil {
		return nil, err
	}
	done, err := change(owners)
	if err != nil {
		return nil, err
	}
	return &reply[Retagged]{Retagged{Links: done.Links, Skipped: done.Skipped, Purged: s.awaitChange(ctx, in.Wait, done.Version)}}, nil
}
