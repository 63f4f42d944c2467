package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/shared/plaintext"
)

type importCommand struct {
	File   *os.File `arg:"" optional:"" help:"An export of Bitly, Shlink, YOURLS, Dub, Kutt, Sink, golink, Cloudflare or Edgehop, a Netlify _redirects file, an nginx map, or any CSV or .xlsx with a column of URLs; - is standard input."`
	Shlink string   `placeholder:"URL" help:"In place of a file, fetch the links of a running Shlink, with their expiries, limits and rules. Put its API key in EDGEHOP_SHLINK_KEY."`
	DryRun bool     `help:"Show what would happen, and change nothing."`
	Domain string   `env:"EDGEHOP_IMPORT_DOMAIN" placeholder:"HOST" help:"Put every link on this domain, in place of those in the file."`
	Owner  string   `env:"EDGEHOP_IMPORT_OWNER" placeholder:"NAME" help:"Give every link to this account or team, in place of those in the file."`
	Report string   `placeholder:"FILE" help:"Write the refused rows to this file, as CSV, and not to standard error."`
	readingFlags
	clientFlags
}

// readingFlags belong to the commands that send a file of links.
type readingFlags struct {
	ShortColumn       string  `group:"What the file leaves open" placeholder:"NAME|N|none" help:"The column of short links or aliases, by name or number. none gives every link a new code."`
	DestinationColumn string  `group:"What the file leaves open" placeholder:"NAME|N" help:"The column of destinations."`
	Dates             *string `group:"What the file leaves open" enum:"dmy,mdy" placeholder:"dmy|mdy" help:"Whether 03/04/2024 has the day or the month first, if the file does not show it."`
	Encoding          string  `group:"What the file leaves open" placeholder:"NAME" help:"The encoding of text that is not Unicode, such as windows-1252 or shift_jis."`
	Sheet             string  `group:"What the file leaves open" placeholder:"NAME" help:"Which of a workbook's sheets to read. By default, the one that has URLs."`
	Site              string  `group:"What the file leaves open" placeholder:"URL" help:"What goes before destinations that are paths, such as /pricing."`
}

// Validate is called by kong.
func (m *importCommand) Validate() error {
	if (m.File == nil) == (m.Shlink == "") {
		return errors.New("give either a file to import, or --shlink")
	}
	return nil
}

func (f readingFlags) settings(dryRun bool, domain, owner string) api.ImportSettings {
	s := api.ImportSettings{
		DryRun: dryRun, Domain: domain, Owner: owner, Zone: zoneForAPI(),
		Encoding: f.Encoding, Sheet: f.Sheet, Site: f.Site, ShortColumn: f.ShortColumn, DestinationColumn: f.DestinationColumn,
	}
	if f.Dates != nil {
		s.Dates = *f.Dates
	}
	return s
}

func (m *importCommand) Run(ctx context.Context) error {
	if m.Shlink != "" {
		fetched, err := fetchShlink(ctx, m.Shlink)
		if err != nil {
			return fmt.Errorf("--shlink: %w; nothing was imported", err)
		}
		defer fetched.Close()
		m.File = fetched
	}
	input, err := m.File.Stat()
	if err != nil {
		return err
	}
	if input.IsDir() {
		return fmt.Errorf("%s is a folder: import its files one by one", m.File.Name())
	}
	w := &importWatcher{}
	if m.Report != "" {
		if existing, err := os.Stat(m.Report); err == nil && os.SameFile(existing, input) {
			return errors.New("--report names the file to import, and would overwrite it")
		}
		file, err := os.Create(m.Report)
		if err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		defer file.Close()
		w.report = csv.NewWriter(file)
		_ = w.report.Write([]string{"line", "link", "reason"}) // end reports any error
	}
	summary, err := m.client().Import(ctx, w.upload(m.File, input.Size()), m.settings(m.DryRun, m.Domain, m.Owner), w.watch)
	err = m.show(summary, errors.Join(err, w.end()), func() { printImport(summary) })
	switch {
	case err != nil || summary.Refused == 0:
		return err
	case m.Report != "":
		return fmt.Errorf("%s refused: %s has the line and reason of each", amount(summary.Refused, "row"), m.Report)
	default:
		return fmt.Errorf("%s refused, as listed above", amount(summary.Refused, "row"))
	}
}

// importWatcher shows an import as it goes.
type importWatcher struct {
	sending, storing *progressbar.ProgressBar
	report           *csv.Writer // nil for standard error
}

// newBar draws only on a terminal. A total of -1 is unknown.
func newBar(what string, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(isatty.IsTerminal(os.Stderr.Fd())), progressbar.OptionSetDescription(what),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionShowCount(), progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0),
	)...)
}

func (w *importWatcher) upload(file io.Reader, size int64) io.Reader {
	if size == 0 {
		size = -1 // a pipe
	}
	w.sending = newBar("Sending", size, progressbar.OptionShowBytes(true))
	return io.TeeReader(file, counter{w.sending})
}

// counter moves a bar, whose errors must not stop an upload.
type counter struct{ bar *progressbar.ProgressBar }

func (c counter) Write(p []byte) (int, error) {
	_ = c.bar.Add(len(p))
	return len(p), nil
}

func (w *importWatcher) watch(e api.ImportEvent) error {
	if p := e.Progress; p != nil && p.Total > 0 {
		if w.storing == nil {
			clearLine()
			w.storing = newBar("Rows", int64(p.Total), progressbar.OptionSetRenderBlankState(true))
		}
		_ = w.storing.Set(p.Done) // it is only a picture
	}
	r := e.Refusal
	if r == nil {
		return nil
	}
	if w.report != nil {
		return w.report.Write([]string{strconv.Itoa(r.Line), formats.Guard(r.Link), formats.Guard(r.Reason)})
	}
	clearLine()
	printRefusal(*r)
	return nil
}

func printRefusal(r transfer.Refusal) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf("line %d: %s", r.Line, strings.TrimPrefix(r.Link+": "+r.Reason, ": "))))
}

func printNotes(notes []formats.FileNote) {
	for _, n := range notes {
		if n.Rows > 0 {
			n.Text += fmt.Sprintf(" (%s, from line %d)", amount(n.Rows, "row"), n.Line)
		}
		fmt.Println(printable(n.Text) + ".")
	}
}

func (w *importWatcher) end() error {
	clearLine()
	if w.report == nil {
		return nil
	}
	w.report.Flush()
	return w.report.Error()
}

// printable keeps a file's text from driving the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(plaintext.StripBidi(text), unicode.IsControl), " ")
}

func printImport(s *transfer.Summary) {
	imported := "Imported"
	registered := "newly registered"
	if s.DryRun {
		imported = "Dry run: would import"
		registered = "would be registered"
	}
	fmt.Printf("%s %s from %s (%s format); %s already there, %s refused.\n",
		imported, amount(s.Imported, "link"), amount(s.Rows, "row"), s.Format, count(uint64(s.Existing)), count(uint64(s.Refused)))
	if s.Inactive > 0 {
		fmt.Printf("Of the new links, %s cannot be visited now: expired, deleted, used up or yet to start.\n", count(uint64(s.Inactive)))
	}
	var rows [][]string
	for _, d := range s.Domains {
		row := []string{"  " + d.Host, amount(d.Links, "link")}
		if d.Default {
			row = append(row, "the default domain")
		} else if d.Registered {
			row = append(row, registered+": point its DNS at your PoPs")
		}
		rows = append(rows, row)
	}
	printTable(rows)
	printNotes(s.Notes)
	if !s.DryRun || len(s.Samples) == 0 {
		return
	}
	rows = [][]string{{"LINE", "LINK", "STATE", "STATUS", "CREATED", "EXPIRES", "CLICKS", "DESTINATION", "TITLE"}}
	for _, l := range s.Samples {
		expires := "never"
		if !l.ExpiresAt.IsZero() {
			expires = l.ExpiresAt.Local().Format("2006-01-02 15:04")
		}
		rows = append(rows, []string{
			strconv.Itoa(l.Line), cmp.Or(l.Site, l.Domain) + "/" + cmp.Or(l.Code, "(new code)"), l.State, strconv.Itoa(l.RedirectStatus),
			l.CreatedAt.Format(time.DateOnly), expires, count(l.Clicks), abbreviate(l.LongURL), fmt.Sprintf("%.40s", l.Title),
		})
	}
	fmt.Println()
	printTable(rows)
}

type exportCommand struct {
	Format  *formats.Format `enum:"csv,jsonl" placeholder:"csv|jsonl" help:"csv for a spreadsheet, or jsonl for all there is to a link. By default csv, or with --json, jsonl."`
	Filters linkFilters     `embed:"" envprefix:"EDGEHOP_EXPORT_"`
	Deleted *bool           `group:"Filters" env:"EDGEHOP_EXPORT_DELETED" negatable:"" help:"Include deleted links. By default, only an export with no filter does."`
	clientFlags
}

func (e *exportCommand) Run(ctx context.Context) error {
	format := formats.CSV
	if e.Format != nil {
		format = *e.Format
	} else if e.JSON {
		format = formats.JSONLines
	}
	q := api.ExportQuery{LinkFilter: e.Filters.filter()}
	if e.Deleted != nil {
		q.IncludeDeleted = strconv.FormatBool(*e.Deleted)
	}
	return e.advise(e.client().ExportSome(ctx, q, format, os.Stdout))
}
