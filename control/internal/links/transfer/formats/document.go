package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// document reads JSON values one after another. Each is an array of links, a page
// of an API's that holds such an array, or one link.
type document struct {
	*json.Decoder
	text    *text
	visit   func(*record) error
	layouts *layouts

	// listed counts the links, and total and more are what the last page says of the rest.
	listed, total uint64
	more          bool
	// inner is set within a page that another holds.
	inner bool
}

func (ls *layouts) scanDocument(t *text, notes *Notes, visit func(*record) error) error {
	d := &document{Decoder: json.NewDecoder(t), text: t, visit: visit, layouts: ls}
	for {
		opening, err := d.Token()
		switch {
		case errors.Is(err, io.EOF):
			if d.more || d.total > d.listed {
				*notes = append(*notes, FileNote{Text: "The file says that it is one page of a longer list: fetch and import the other pages too", Gap: true})
			}
			return nil
		case opening == json.Delim('['):
			err = d.array()
		case opening == json.Delim('{'):
			err = d.page()
		case err == nil:
			return invalid("line %d has %.40q where a JSON object or array should start", d.line(), fmt.Sprint(opening))
		}
		if err != nil {
			return d.explain(err)
		}
	}
}

func (d *document) line() int {
	return d.text.line + countLines(d.text.held[:d.InputOffset()-d.text.offset])
}

func (d *document) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return invalid("the JSON stops short after line %d, as if the file had been cut off", d.line())
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return invalid("the JSON is not valid at line %d, or soon after: %s", d.line(), syntax)
	}
	return err
}

// array reads on from an opening bracket.
func (d *document) array() error {
	for {
		if _, _, err := d.text.take(d.InputOffset(), ""); err != nil {
			return err
		}
		if !d.More() {
			_, err := d.Token()
			return err
		}
		if err := d.Decode(new(json.RawMessage)); err != nil {
			return err
		}
		data, line, err := d.text.take(d.InputOffset(), between)
		if err != nil {
			return err
		}
		d.listed++
		if err := d.visit(d.layouts.parse(line, data)); err != nil {
			return err
		}
	}
}

// page reads on from an opening brace.
func (d *document) page() error {
	line := d.line()
	rest := object{}
	lists := 0
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return err
		}
		if key, _ := token.(string); isList(key) {
			lists++
			err = d.list(key)
		} else if len(rest) <= maxColumns {
			var value json.RawMessage
			err = d.Decode(&value)
			rest[key] = value
		} else {
			err = invalid("the object at line %d has over %d keys", line, maxColumns)
		}
		if err != nil {
			return err
		}
		if lists > 0 {
			d.heed(rest)
			clear(rest)
		}
	}
	if _, err := d.Token(); err != nil {
		return err
	}
	if _, _, err := d.text.take(d.InputOffset(), ""); err != nil || lists > 0 {
		return err
	}
	return d.visit(d.layouts.record(line, rest))
}

func (d *document) list(key string) error {
	opening, err := d.Token()
	if err != nil {
		return err
	}
	if key == shlinkPage && opening == json.Delim('{') && !d.inner {
		d.inner = true
		defer func() { d.inner = false }()
		return d.page()
	}
	if opening != json.Delim('[') {
		return invalid("%q at line %d is not an array of links", key, d.line())
	}
	return d.array()
}

// heed reads what Kutt, Shlink and Sink say about further pages.
func (d *document) heed(page object) {
	if total, ok := page["total"]; ok {
		d.total, _ = parseCount(textOf(total)) // what is no number tells nothing
	}
	var pagination struct{ TotalItems uint64 }
	if json.Unmarshal(page["pagination"], &pagination) == nil {
		d.total = max(d.total, pagination.TotalItems)
	}
	if complete, ok := page["list_complete"]; ok {
		d.more = textOf(complete) == "false"
	}
}
