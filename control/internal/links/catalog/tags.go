package catalog

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/store"
)

// MaxTags is the longest page of tags.
const MaxTags = 1000

// TagQuery asks for a page of tags, of one owner's links if it names one.
type TagQuery struct {
	Owner, Cursor string
	Limit         int
}

// Tags returns those of the undeleted links that an actor sees, in order, and the cursor of the next page or "".
func (c *Catalog) Tags(ctx context.Context, actor access.Actor, q TagQuery) (tags []store.Tag, next string, err error) {
	after, err := base64.RawURLEncoding.DecodeString(q.Cursor)
	if err != nil {
		return nil, "", errCursor()
	}
	owners, err := c.Owners(actor, q.Owner)
	if err != nil {
		return nil, "", err
	}
	byFold := map[string]store.Tag{}
	for _, owner := range owners.Each() {
		own, err := c.config.Store.Tags(ctx, owner, string(after), q.Limit+1)
		if err != nil {
			return nil, "", fmt.Errorf("list tags: %w", err)
		}
		for _, tag := range own {
			folded := alias.Fold(tag.Name)
			tag.Links += byFold[folded].Links
			byFold[folded] = tag
		}
	}
	for _, folded := range slices.Sorted(maps.Keys(byFold)) {
		tags = append(tags, byFold[folded])
	}
	if len(tags) <= q.Limit {
		return tags, "", nil
	}
	return tags[:q.Limit], base64.RawURLEncoding.EncodeToString([]byte(tags[q.Limit-1].Name)), nil
}

// Owners selects the links that an actor sees or, given a name, those of that account or team.
func (c *Catalog) Owners(actor access.Actor, name string) (store.Owners, error) {
	if name == "" {
		return actor.Owners(), nil
	}
	owner, err := c.config.Accounts.FindOwner(actor, name)
	return store.Owners{owner.ID}, err
}
