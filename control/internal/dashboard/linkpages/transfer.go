package linkpages

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/problem"
)

const (
	maxUpload = transfer.MaxBytes + dashboard.UploadSlack
	// mostRefusalBytes bounds the file that lists an import's refusals.
	mostRefusalBytes = 16 << 20
	// openField is ticked to import a file in spite of its warning.
	openField = "open"
)

// importPage is a file's preview, or the result of its import. Summary is nil if there is neither.
// The browser holds the file and sends it with each step, so any control node can take any of them.
type importPage struct {
	*transfer.Summary
	Options dashboard.Form
	Domains []dashboard.Option
	Owners  []dashboard.Option
	// outline is known even where the file was refused.
	outline transfer.Outline
}

// Done reports whether the links have been made.
func (page importPage) Done() bool { return page.Summary != nil && !page.DryRun }

// Pending reports whether there is a file to confirm, or to choose options for.
func (page importPage) Pending() bool {
	return page.Options.Has(dashboard.FileField) && page.Options.Errors[""] == "" && !page.Done()
}

func (p *pages) showUpload(c *dashboard.Call) error { return p.showImport(c, importPage{}, nil) }

func (p *pages) previewImport(c *dashboard.Call) error {
	page, err := p.runImport(c, transfer.Options{DryRun: true})
	return p.showImport(c, page, err)
}

func (p *pages) confirmImport(c *dashboard.Call) error {
	page, err := p.runImport(c, transfer.Options{})
	if err == nil && !page.Done() {
		err = problem.New(problem.InvalidRequest, "nothing was imported: tick this to go on").In(openField)
	}
	return p.showImport(c, page, err)
}

func (p *pages) runImport(c *dashboard.Call, o transfer.Options) (page importPage, err error) {
	page.Options, err = c.Upload(func(form dashboard.Form, file io.Reader) (err error) {
		o.Options = readingOptions(c, form)
		o.Owner = form.Get("owner")
		o.Sheet = form.Get("sheet")
		o.StopAtWarning = !form.Checked(openField)
		page.Summary, err = p.Transfer.Import(c.Context(), c.Actor, file, o)
		return err
	})
	if refused, ok := errors.AsType[*transfer.FileError](err); ok {
		page.outline = refused.Outline
	} else if page.Summary != nil {
		page.outline = page.Outline
	}
	return page, err
}

func readingOptions(c *dashboard.Call, form dashboard.Form) formats.Options {
	return formats.Options{
		Domain: form.Get("domain"), Dates: formats.Order(form.Get("dates")), Zone: c.Zone, Encoding: form.Get("encoding"), Site: form.Text("site"),
		ShortColumn: form.Get("shortColumn"), DestinationColumn: form.Get("destinationColumn"),
	}
}

// prepare gives a page its choices, and puts a refusal beside its field. It returns any other error.
func (p *pages) prepare(c *dashboard.Call, page *importPage, err error) error {
	refusal := problem.As(err)
	switch {
	case problem.KindOf(err) == formats.AmbiguousDates:
		c.Refused(&page.Options, "dates", problem.New(formats.AmbiguousDates, "this file's dates can be read either way: choose one"))
	case refusal != nil && refusal.Field != "":
		c.Refused(&page.Options, refusal.Field, problem.New(refusal.Kind, "%s", flagsToControls.Replace(refusal.Detail)))
	case !c.Refused(&page.Options, "", err) && err != nil:
		return err
	}
	for _, d := range p.Domains.List() {
		page.Domains = append(page.Domains, dashboard.Option{Value: d.Host, Label: d.Host})
	}
	page.Owners = recipientChoices(p.Accounts.Owners(c.Actor))
	return nil
}

func (p *pages) showImport(c *dashboard.Call, page importPage, err error) error {
	if err := p.prepare(c, &page, err); err != nil {
		return err
	}
	if page.Summary != nil {
		nameControls(page.Notes, page.Refusals)
	}
	if c.Live() {
		return p.preview.Fragment(c, page)
	}
	return p.upload.Page(c, "Import links", page)
}

// listRefusals gives the rows that an import would refuse, as the preview shows only the first.
func (p *pages) listRefusals(c *dashboard.Call) error {
	var text bytes.Buffer
	unlisted := 0
	page, err := p.runImport(c, transfer.Options{DryRun: true, Refused: func(r transfer.Refusal) {
		if text.Len() >= mostRefusalBytes {
			unlisted++
			return
		}
		fmt.Fprintf(&text, "line %d: %q: %s\n", r.Line, r.Link, flagsToControls.Replace(r.Reason))
	}})
	if err != nil {
		return p.showImport(c, page, err)
	}
	if unlisted > 0 {
		fmt.Fprintf(&text, "and %d more\n", unlisted)
	}
	c.Offer("refused.txt", "text/plain; charset=utf-8")
	_, _ = text.WriteTo(c.W) // the viewer may have gone
	return nil
}

func (p *pages) export(c *dashboard.Call) error {
	format := formats.Format(cmp.Or(c.Query("format"), string(formats.CSV)))
	if format != formats.CSV && format != formats.JSONLines {
		return problem.New(problem.InvalidRequest, "an export's format is csv or jsonl")
	}
	q := queryOf(c, dashboard.Form{Values: listParameters(c)})
	q.IncludeDeleted = q.IncludeDeleted || !q.Narrows()
	q.Limit = 1
	// A filter is refused before the file begins.
	if _, _, err := p.Catalog.List(c.Context(), c.Actor, q); err != nil {
		return err
	}
	c.Offer("edgehop-links."+string(format), format.ContentType())
	out := c.Stream()
	if format == formats.CSV {
		_, _ = io.WriteString(out, dashboard.ByteOrderMark) // a failure shows at the next write
	}
	if err := p.Transfer.Export(c.Context(), c.Actor, q, format, out); err != nil {
		c.Abort(err)
	}
	return nil
}

// flagsToControls matches whole phrases, as a text may also quote the file.
var flagsToControls = strings.NewReplacer(
	"put the links on another with --domain", "choose another under “Put the links on”",
	"or with --domain", "or when a domain is chosen under “Put the links on”",
	"; --dates changes that", "; the choice under “03/04/2024 is” changes that",
	"with edgehop domain add HOST --root URL, or domain edit", "under Settings > Domains",
	"say which is which with --short-column and --destination-column, or give --short-column none for new codes", "choose which is which",
	"say which is meant with --short-column", "choose one under “Short links are in”",
	"say which to import with --sheet", "choose one",
	"name its encoding with --encoding, such as", "choose its encoding, such as",
	"give that site's address with --site", "give that site's address under “The old site”",
)

// nameControls makes an import's notes and refusals, which are worded for the
// command line, name the page's controls in place of its flags.
func nameControls(notes []formats.FileNote, refusals []transfer.Refusal) {
	for i := range notes {
		notes[i].Text = flagsToControls.Replace(notes[i].Text)
	}
	for i := range refusals {
		refusals[i].Reason = flagsToControls.Replace(refusals[i].Reason)
	}
}
