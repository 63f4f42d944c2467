package reports

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
)

// WriteCSV writes a report as one table, whose first column says what each row is about.
// No cell is one that a spreadsheet would take for a formula.
func (s *Service) WriteCSV(out io.Writer, r *Report) error {
	rows := [][]string{{"dimension", "name", "clicks", "botClicks", "uniqueVisitors"}}
	add := func(dimension, name string, c rollup.Counts, visitors *uint64) {
		row := []string{dimension, formats.Guard(name), number(c.People), number(c.Bots), ""}
		if visitors != nil {
			row[len(row)-1] = number(*visitors)
		}
		rows = append(rows, row)
	}
	add("total", interval(r.From, r.To), rollup.Counts{People: r.People + r.Imported, Bots: r.Bots}, r.Visitors)
	if r.Imported > 0 {
		add("imported", "", rollup.Counts{People: r.Imported}, nil)
	}
	if p := r.Previous; p != nil {
		add("previous", interval(p.From, p.To), p.Counts, p.Visitors)
	}
	for _, note := range r.Notes {
		rows = append(rows, []string{"note", note, "", "", ""})
	}
	for _, day := range r.Days {
		add("day", day.Start.Format(time.DateOnly), day.Counts, nil)
	}
	for _, hour := range r.Hours {
		add("hour", hour.Start.Format(time.RFC3339), hour.Counts, nil)
	}
	for i := range r.Links {
		add("link", s.config.Links.ShortURL(&r.Links[i].Link), r.Links[i].Counts, nil)
	}
	for _, d := range Breakdowns() {
		for _, share := range r.Top[d] {
			rows = append(rows, []string{string(d), formats.Guard(share.Name), number(share.Clicks), "", ""})
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

func number(n uint64) string { return strconv.FormatUint(n, 10) }

// interval is spelled as in ISO 8601.
func interval(from, to time.Time) string {
	return from.Format(time.RFC3339) + "/" + to.Format(time.RFC3339)
}
