package formats

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// wholeLines separates the columns of a file that has only one, whose URLs may hold commas.
const wholeLines = '\x1f'

// table is how a file of separated values is laid out.
type table struct {
	layout    *layout
	separator rune
	// start is the offset of the rows, and titles are the lines above that are not the header.
	start  int64
	titles []int
	// headless is set for want of a header that we know, and sheet for a workbook's, whose cells are as they were typed.
	headless, sheet bool
}

func newCSV(source io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(source)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t' // which it would trim too
	return reader
}

const notALink = "Rows that hold no link, such as a title or a total, are passed over"

func (t *table) scan(text *text, notes *Notes, visit func(*record) error) error {
	if _, err := io.CopyN(io.Discard, text, t.start); err != nil {
		return err
	}
	if _, _, err := text.take(t.start, ""); err != nil {
		return err
	}
	for _, line := range t.titles {
		if t.headless {
			notes.addGap(line, notALink)
		} else {
			notes.Add(line, notALink)
		}
	}
	reader := newCSV(text, t.separator)
	r := new(record)
	reader.ReuseRecord = true
	for {
		cells, err := reader.Read()
		broken, isBroken := errors.AsType[*csv.ParseError](err)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !isBroken {
			return err
		}
		raw, line, err := text.take(t.start+reader.InputOffset(), "\n")
		if err != nil {
			return err
		}
		*r = record{layout: t.layout, line: line, cells: cells}
		switch {
		case isBroken:
			t.mend(r, raw, broken)
		case filled(cells) == 0:
			continue
		case t.isAside(r) && t.isDecoration(r):
			notes.Add(line, notALink)
			continue
		case t.isAside(r):
			notes.addGap(line, notALink)
			continue
		}
		if r.fault == "" {
			r.fault = t.misfit(r, raw)
		}
		if err := visit(r); err != nil {
			return err
		}
	}
}

// mend takes a quote inside a cell as typed. The reader is not lenient throughout,
// because a quote that is never closed would then swallow rows in silence.
func (t *table) mend(r *record, raw []byte, broken *csv.ParseError) {
	if errors.Is(broken.Err, csv.ErrBareQuote) {
		lenient := newCSV(bytes.NewReader(raw), t.separator)
		lenient.LazyQuotes = true
		if cells, err := lenient.Read(); err == nil && !strings.HasSuffix(cells[len(cells)-1], "\n") {
			r.cells = cells
			return
		}
	}
	r.fault = unclosedQuote(r, raw)
}

func unclosedQuote(r *record, raw []byte) string {
	return `a quoted cell is not closed properly: a quote inside one is written twice, as ""` + takesIn(r.line, r.line+countLines(bytes.TrimSpace(raw)))
}

// takesIn ends the refusal of something that runs from one line through another.
func takesIn(first, last int) string {
	if last <= first {
		return ""
	}
	return fmt.Sprintf("; it takes in the rows through line %d, which are not imported either", last)
}

// swallowsRows reports whether a row's lines are rows themselves, as when one title opens a quote and a later one closes it.
func (t *table) swallowsRows(raw []byte) bool {
	if countLines(bytes.TrimSpace(raw)) == 0 {
		return false
	}
	whole := 0
	ragged := 0
	for line := range strings.Lines(string(raw)) {
		cells := strings.Split(line, string(t.separator))
		switch {
		case len(cells) < 2 || !IsAddress(strings.Trim(cellAt(cells, t.layout.place[fieldDestination]-1), `"`)):
		case len(cells) >= len(t.layout.names):
			whole++
		default:
			ragged++
		}
	}
	return whole > 1 || whole+ragged > 2
}

// isAside reports whether a row was never meant as a link.
func (t *table) isAside(r *record) bool {
	switch {
	case IsAddress(r.get(fieldDestination)), slices.ContainsFunc(r.cells, isURL), isLink(r.get(r.source())):
		return false
	case t.isFrame(r):
		return true
	case r.get(fieldDestination) != "":
		return false
	default:
		name := r.get(fieldShortURL) + r.get(fieldCustomURL) + r.get(fieldCode)
		prose := filled(r.cells) == 1 && strings.Contains(name, " ") && !hasHost(name)
		return name == "" || prose
	}
}

func (t *table) isFrame(r *record) bool {
	return slices.Equal(r.cells, t.layout.names) || strings.HasPrefix(r.cells[0], "```") || isTotal(r.cells)
}

// isDecoration reports whether an aside cannot be a link that was mistyped.
func (t *table) isDecoration(r *record) bool {
	return t.isFrame(r) || strings.HasPrefix(r.cells[0], "#")
}

// endsInWord is a URL and an alias, or a URL that only looks so.
var endsInWord = regexp.MustCompile(`^[^,;?#]*[,;] *[\pL\d_-]+ *$`)

// misfit returns the reason why a row's cells cannot be trusted to lie under their names.
func (t *table) misfit(r *record, raw []byte) string {
	width := len(t.layout.names)
	listed := t.separator == wholeLines
	switch {
	case t.sheet && !t.headless && !listed:
		return ""
	case t.swallowsRows(raw):
		return unclosedQuote(r, raw)
	case len(r.cells) > width && filled(r.cells[width:]) > 0:
		return fmt.Sprintf("the row has %d cells, and the table has %d columns: a cell with %q in it must be in quotes", len(r.cells), width, t.separator)
	case len(r.cells) < width && (r.own || !t.headless && r.name != anySheet && !bytes.HasSuffix(raw, []byte("\n"))):
		return fmt.Sprintf("the row has %d of the table's %d cells, as if the file had been cut off", len(r.cells), width)
	case listed && t.headless && !t.sheet && raw[0] != '"' && endsInWord.MatchString(r.cells[0]):
		return `the last word may be an alias, or part of the URL: start the file with the header "url,alias", or "url"`
	case listed && strings.ContainsAny(r.get(fieldDestination), " \t") && strings.Count(r.cells[0], "://") > 1:
		return "the line has more than one URL"
	case listed && t.headless && !t.sheet && isURL(r.cells[0]) && strings.Contains(r.get(fieldDestination), " "):
		return `what follows the space may be a title or an alias, or part of the URL: put it in a column of its own, or start the file with the header "url"`
	default:
		return ""
	}
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}
