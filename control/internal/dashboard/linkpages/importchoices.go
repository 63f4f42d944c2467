package linkpages

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
)

// Sheets are the choices among a workbook's.
func (page importPage) Sheets() (options []dashboard.Option) {
	for _, name := range page.outline.Sheets {
		options = append(options, dashboard.Option{Value: name, Label: name})
	}
	return options
}

// Columns are the choices for the short link and for the destination.
func (page importPage) Columns() (options []dashboard.Option) {
	for _, c := range page.outline.Columns {
		option := dashboard.Option{Value: c.Name, Label: c.Name}
		if c.Number != 0 {
			option = dashboard.Option{Value: strconv.Itoa(c.Number), Label: fmt.Sprintf("%d: %s", c.Number, c.Name)}
		}
		options = append(options, option)
	}
	return options
}

// Found labels the choice that leaves a field's column to the importer, with what that found to hold something.
func (page importPage) Found(field, holds string) string {
	for _, c := range page.outline.Columns {
		if c.Holds == holds && page.Options.Get(field) == "" {
			return "As found: " + c.Name
		}
	}
	return "As the file shows"
}

// Asks reports whether a field that few files need has been filled in, or refused.
func (page importPage) Asks(field string) bool {
	return page.Options.Get(field) != "" || page.Options.Errors[field] != ""
}

// AsksSite reports whether the file has destinations that are paths.
func (page importPage) AsksSite() bool {
	return page.Asks("site") || page.Summary != nil && slices.ContainsFunc(page.Refusals, needsSite)
}

func needsSite(r transfer.Refusal) bool { return strings.Contains(r.Reason, "“The old site”") }

// Redirecting counts the new links that can be visited now.
func (page importPage) Redirecting() int { return page.Imported - page.Inactive }

// Encodings are those that spreadsheets save in, by their WHATWG labels.
func (importPage) Encodings() []dashboard.Option {
	return []dashboard.Option{
		{Value: "windows-1252", Label: "Western (windows-1252)"},
		{Value: "macintosh", Label: "Western, on a Mac (macintosh)"},
		{Value: "iso-8859-15", Label: "Western (iso-8859-15)"},
		{Value: "windows-1250", Label: "Central European (windows-1250)"},
		{Value: "iso-8859-2", Label: "Central European (iso-8859-2)"},
		{Value: "windows-1251", Label: "Cyrillic (windows-1251)"},
		{Value: "koi8-r", Label: "Cyrillic (koi8-r)"},
		{Value: "windows-1253", Label: "Greek (windows-1253)"},
		{Value: "windows-1254", Label: "Turkish (windows-1254)"},
		{Value: "windows-1255", Label: "Hebrew (windows-1255)"},
		{Value: "windows-1256", Label: "Arabic (windows-1256)"},
		{Value: "windows-1257", Label: "Baltic (windows-1257)"},
		{Value: "windows-1258", Label: "Vietnamese (windows-1258)"},
		{Value: "windows-874", Label: "Thai (windows-874)"},
		{Value: "shift_jis", Label: "Japanese (shift_jis)"},
		{Value: "euc-jp", Label: "Japanese (euc-jp)"},
		{Value: "gb18030", Label: "Simplified Chinese (gb18030)"},
		{Value: "big5", Label: "Traditional Chinese (big5)"},
		{Value: "euc-kr", Label: "Korean (euc-kr)"},
		{Value: "utf-16le", Label: "UTF-16, little-endian (utf-16le)"},
		{Value: "utf-16be", Label: "UTF-16, big-endian (utf-16be)"},
	}
}
