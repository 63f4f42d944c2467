package sqldb

import (
	"context"
	"math"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Newest implements store.Links.
func (s *Store) Newest(ctx context.Context, page store.Page) ([]link.Link, error) {
	return newest(ctx, s.db, page)
}

func newest(ctx context.Context, q Reader, page store.Page) ([]link.Link, error) {
	return store.MergeOwners(page, func(owner store.Account) ([]link.Link, error) { return newestOf(ctx, q, owner, page) })
}

// newestOf walks the index of the filter that is likely the narrowest. Its text has only a few forms.
func newestOf(ctx context.Context, q Reader, owner store.Account, page store.Page) ([]link.Link, error) {
	from := ``
	id := `id`
	where := ``
	args := []any{}
	filter := func(condition string, arg any) {
		where = where + condition + ` AND `
		args = append(args, arg)
	}
	owned := `owner = ?`
	if page.Tag != "" {
		from = `JOIN (SELECT folded, link_id, owner AS tag_owner FROM tags) AS tagged ON id = link_id `
		id = `link_id`
		owned = `tag_owner = ?`
		filter(`{folded} = {?}`, alias.Fold(page.Tag))
	}
	if page.Lookup != "" {
		from = `JOIN (SELECT lookup, link_id, owner AS lookup_owner FROM lookups) AS found ON id = link_id `
		id = `link_id`
		owned = `lookup_owner = ?`
		filter(`{lookup} = {?}`, string(page.Lookup))
	}
	if owner != 0 {
		filter(owned, int64(owner))
	}
	switch {
	case page.Domain == nil:
	case *page.Domain == "" || from != "":
		filter(Pick(q, `+domain = ?`, `domain = ?`), *page.Domain)
	default:
		filter(`domain != '' AND domain = ?`, *page.Domain)
	}
	if !page.IncludeDeleted {
		filter(`deleted = ?`, 0)
	}
	order := ` < ? ORDER BY ` + id + ` DESC`
	bound := page.Before
	if page.Oldest {
		order = ` >= ? ORDER BY ` + id
		bound = page.From
	}
	return All(ctx, q, scanLink, selectLinks+from+`WHERE `+where+id+order+` LIMIT ?`, append(args, min(bound, math.MaxInt64), page.Limit)...)
}

// MostImported implements store.Links.
func (s *Store) MostImported(ctx context.Context, owner store.Account, limit int) ([]link.Link, error) {
	if owner != 0 {
		column := Pick(s.db, `owner`, `owner + 0`) // or PostgreSQL may walk all of the owner's links
		return All(ctx, s.db, scanLink, selectLinks+`WHERE `+column+` = ? AND imported_clicks > 0 ORDER BY imported_clicks DESC LIMIT ?`, int64(owner), limit)
	}
	return All(ctx, s.db, scanLink, selectLinks+`WHERE imported_clicks > 0 ORDER BY imported_clicks DESC LIMIT ?`, limit)
}
