package safety

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

const listsPath = "/safety/blocklists"

type listsPage struct {
	Lists                []blocklists.List
	Subscription, Upload dashboard.Form
	// Suspect says that a form's list was refused as suspect, so that the form offers to force it.
	Suspect bool
	Receipt *dashboard.Receipt
}

func putOf(form dashboard.Form) blocklists.Put {
	return blocklists.Put{Name: form.Text("name"), Effect: blocklists.EffectOf(form.Checked("allow")), Force: form.Checked("force")}
}

func isSuspect(err error) bool { return problem.KindOf(err) == blocklists.SuspectList }

func (p *pages) showLists(c *dashboard.Call, page listsPage) (err error) {
	if page.Lists, err = p.Blocklists.Lists(c.Context()); err != nil {
		return err
	}
	page.Receipt = c.AskedReceipt()
	return p.listsView.Page(c, "Blocklists", page)
}

func (p *pages) upload(c *dashboard.Call) error {
	var list *blocklists.Loaded
	field := dashboard.FileField
	form, err := c.Upload(func(form dashboard.Form, file io.Reader) (err error) {
		if err := blocklists.CheckName(form.Text("name")); err != nil {
			field = "name"
			return err
		}
		list, err = p.Blocklists.Upload(c.Context(), c.Actor, putOf(form), file)
		return err
	})
	if c.Refused(&form, field, err) {
		return p.showLists(c, listsPage{Upload: form, Suspect: isSuspect(err)})
	}
	return loaded(c, list, err)
}

func (p *pages) subscribe(c *dashboard.Call, form dashboard.Form) error {
	var every program.Duration
	if err := every.UnmarshalText([]byte(cmp.Or(form.Text("refresh"), blocklists.DefaultRefresh))); err != nil {
		c.Refused(&form, "refresh", problem.New(problem.InvalidRequest, "%.200s", err))
	}
	headers, err := blocklists.ParseHeaders(form.Text("header"))
	c.Refused(&form, "header", err)
	if c.Refused(&form, "name", blocklists.CheckName(form.Text("name"))) || len(form.Errors) > 0 {
		return p.showLists(c, listsPage{Subscription: form})
	}
	list, err := p.Blocklists.Subscribe(c.Context(), c.Actor, putOf(form), blocklists.Source{URL: form.Text("url"), Headers: headers, Every: time.Duration(every)})
	if c.Refused(&form, "url", err) {
		return p.showLists(c, listsPage{Subscription: form, Suspect: isSuspect(err)})
	}
	return loaded(c, list, err)
}

// listStamp changes when someone replaces a list, and not when it is refreshed.
func listStamp(l blocklists.List) string {
	if l.URL != "" {
		return fmt.Sprintf("%d.%s", l.Effect, weburl.Origin(l.URL))
	}
	return fmt.Sprintf("%d.%.16s", l.Effect, l.Digest)
}

// checkListSeen refuses a button of a list that has been replaced since its page was opened.
func (p *pages) checkListSeen(c *dashboard.Call) error {
	lists, err := p.Blocklists.Lists(c.Context())
	for _, l := range lists {
		if l.Name == c.R.PathValue("name") && !c.Saw(listStamp(l)) {
			return problem.New(problem.Outdated, "the list %s has been replaced since you opened the page", l.Name)
		}
	}
	return err
}

func (p *pages) refresh(c *dashboard.Call) error {
	if err := p.checkListSeen(c); err != nil {
		return c.Failed(listsPath, err)
	}
	list, err := p.Blocklists.Refresh(c.Context(), c.Actor, c.R.PathValue("name"), c.Query("force") == "true")
	if problem.KindOf(err) == problem.InvalidList || isSuspect(err) {
		return c.Redirect(listsPath) // where the list's row says why
	}
	return loaded(c, list, err)
}

// loaded answers the reading of a list.
func loaded(c *dashboard.Call, l *blocklists.Loaded, err error) error {
	if err != nil {
		return c.Failed(listsPath, err)
	}
	message := fmt.Sprintf("The list %s has %s.", l.Name, dashboard.Count(int64(l.Entries), "entry", "entries"))
	if len(l.Samples) > 0 {
		first := l.Samples[0]
		message += fmt.Sprintf(" Skipped %s, from line %d: %.60q (%s).", dashboard.Count(int64(l.Skipped), "line", "lines"), first.Line, first.Text, first.Reason)
	}
	return c.RolledOut(listsPath, message, l.Asset)
}

func (p *pages) deleteList(c *dashboard.Call) error {
	if err := p.checkListSeen(c); err != nil {
		return c.Failed(listsPath, err)
	}
	name := c.R.PathValue("name")
	asset, err := p.Blocklists.Delete(c.Context(), c.Actor, name)
	if err != nil {
		return c.Failed(listsPath, err)
	}
	return c.RolledOut(listsPath, fmt.Sprintf("The list %s is removed.", name), asset)
}

const (
	entriesPath    = listsPath + "/entries"
	entriesPerPage = 50
)

type entriesPage struct {
	Entries      []entry
	Form, Filter dashboard.Form
	Receipt      *dashboard.Receipt
	dashboard.Pager
}

type entry struct {
	store.Block
	// OverriddenBy is nil unless an entry with the other effect decides.
	OverriddenBy *blocklist.Match
}

func (p *pages) judge(e blocklist.Entry) (*blocklist.Match, error) {
	return p.Blocklists.Judge("http://" + e.String())
}

func (p *pages) showEntries(c *dashboard.Call, form dashboard.Form) error {
	all, err := p.Blocklists.Blocks(c.Context())
	if err != nil {
		return err
	}
	page := entriesPage{Form: form, Filter: dashboard.Form{Values: c.R.URL.Query()}, Receipt: c.AskedReceipt()}
	sought := strings.ToLower(page.Filter.Text("q"))
	all = slices.DeleteFunc(all, func(b store.Block) bool {
		return !strings.Contains(strings.ToLower(b.Entry.String()+" "+b.Note), sought)
	})
	offset := min(cursorOf(c), len(all))
	all, page.Pager = cut(c, all[offset:], entriesPerPage, func() int { return offset + entriesPerPage })
	for _, b := range all {
		match, err := p.judge(b.Entry)
		if err != nil {
			return err
		}
		row := entry{Block: b}
		if match != nil && match.Effect != b.Effect {
			row.OverriddenBy = match
		}
		page.Entries = append(page.Entries, row)
	}
	return p.entriesView.Page(c, "Blocklists", page)
}

func (p *pages) addEntry(c *dashboard.Call, form dashboard.Form) error {
	if c.Refused(&form, "note", blocklists.CheckNote(form.Text("note"))) {
		return p.showEntries(c, form)
	}
	b, asset, err := p.Blocklists.Add(c.Context(), c.Actor, form.Text("entry"), blocklists.EffectOf(form.Checked("allow")), form.Text("note"))
	if err != nil {
		return c.ShowAgain(form, "entry", err, p.showEntries)
	}
	return p.entryChanged(c, entriesPath, "Saved. ", b.Entry, b.Effect, asset)
}

func (p *pages) removeEntry(c *dashboard.Call) error {
	b, asset, err := p.Blocklists.Remove(c.Context(), c.Actor, c.Query("entry"), blocklists.EffectOf(c.Query("allow") == "true"))
	if problem.KindOf(err) == problem.NotFound {
		err = problem.New(problem.Outdated, "that entry has been removed already")
	}
	if err != nil {
		return c.Failed(entriesPath, err)
	}
	return p.entryChanged(c, entriesPath, "Removed. ", b.Entry, blocklists.EffectOf(b.Effect == blocklist.Block), asset)
}

// entryChanged says what was done, and what holds for the entry now, as another entry or a list may override it.
// It warns if that is not what was meant.
func (p *pages) entryChanged(c *dashboard.Call, back, done string, e blocklist.Entry, meant blocklist.Effect, asset wire.Asset) error {
	match, err := p.judge(e)
	if err != nil {
		return err
	}
	holds := "blocked"
	switch {
	case match == nil:
		holds = "not blocked"
	case match.Effect == blocklist.Allow:
		holds = fmt.Sprintf("not blocked, as an entry allows %.150s", match.Entry)
	case match.Entry != e:
		holds = fmt.Sprintf("blocked, as part of %.150s", match.Entry)
	}
	if blocklists.EffectOf(match == nil || match.Effect == blocklist.Allow) != meant {
		return c.RolledOutInVain(back, fmt.Sprintf("%sBut %.150s is %s.", cmp.Or(done, "Saved. "), e, holds), asset)
	}
	return c.RolledOut(back, fmt.Sprintf("%s%.150s is %s.", done, e, holds), asset)
}

type checkPage struct {
	Form    dashboard.Form
	Checked bool
	// Match is nil if no entry decides. Lists have its entry, unless that was added by hand.
	Match *blocklist.Match
	Lists []string
}

func (p *pages) check(c *dashboard.Call) (err error) {
	page := checkPage{Form: dashboard.Form{Values: c.R.URL.Query()}}
	if address := page.Form.Text("url"); address != "" {
		page.Match, page.Lists, err = p.Blocklists.Explain(c.Context(), address)
		page.Checked = err == nil
		if err != nil && !c.Refused(&page.Form, "url", err) {
			return err
		}
	}
	return p.checkView.Page(c, "Blocklists", page)
}
