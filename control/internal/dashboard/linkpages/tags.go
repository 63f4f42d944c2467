package linkpages

import (
	"fmt"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	tagsPath     = "/links/tags"
	tagsPageSize = 50
)

type tagsPage struct {
	Tags  []store.Tag
	Pages dashboard.Pager
}

func (p *pages) showTags(c *dashboard.Call) error {
	tags, next, err := p.Catalog.Tags(c.Context(), c.Actor, catalog.TagQuery{Cursor: c.Query("cursor"), Limit: tagsPageSize})
	if err != nil {
		return err
	}
	page := tagsPage{Tags: tags}
	if c.Query("cursor") != "" {
		page.Pages.First = tagsPath
	}
	if next != "" {
		page.Pages.Next = c.With("cursor", next)
	}
	return p.tags.Page(c, "Tags", page)
}

func (p *pages) renameTag(c *dashboard.Call, form dashboard.Form) error {
	done, err := p.Links.RenameTag(c.Context(), c.Actor, c.Actor.Owners(), c.Query("tag"), form.Get("name"))
	return retagged(c, "Renamed the tag on", done, err)
}

func (p *pages) removeTag(c *dashboard.Call) error {
	done, err := p.Links.RemoveTag(c.Context(), c.Actor, c.Actor.Owners(), c.Query("tag"))
	return retagged(c, "Took the tag off", done, err)
}

func retagged(c *dashboard.Call, did string, done links.Retagged, err error) error {
	if refusal := problem.As(err); refusal != nil {
		return c.Failed(tagsPath, refusal)
	}
	if err != nil {
		return err
	}
	message := fmt.Sprintf("%s %s.", did, dashboard.Count(int64(done.Links), "link", "links"))
	if done.Skipped > 0 {
		message += fmt.Sprintf(" It stays on %s that you cannot change.", dashboard.Count(int64(done.Skipped), "link", "links"))
		return c.Partly(tagsPath, message, done.Version)
	}
	return c.Changed(tagsPath, message, done.Version)
}
