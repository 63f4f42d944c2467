package table

import (
	"io"
	"math"
	"strings"

	"github.com/parquet-go/parquet-go"
)

const (
	version = "2"
	// PageRows is the length of a page in every column. A report on a few links reads one page for each.
	PageRows = 4096
	// A row group ends at groupRows, or once its distinct texts weigh groupTexts. Visitors choose
	// some of them, and both the writer and a reader hold a group's dictionaries in memory.
	groupRows  = 512 * PageRows
	groupTexts = 4 << 20
	textWeight = 32
	// recentTexts of each column are remembered, which spares most look-ups among all the group's.
	recentTexts = 128
)

// Extent sums up a file's rows.
type Extent struct {
	// First and Last are the lowest and the highest of their deliveries.
	First, Last int64
	Rows        int64
}

// Writer makes a file.
type Writer struct {
	file   *parquet.GenericWriter[Row]
	page   []Row
	extent Extent

	groupRows int
	texts     map[string]struct{}
	weight    int
}

// NewWriter returns a writer, which holds up to a row group in memory.
func NewWriter(out io.Writer) *Writer {
	options := []parquet.WriterOption{
		parquet.Compression(&parquet.Zstd),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), // the one that every reader knows
		parquet.KeyValueMetadata("edgehop.archive.version", version),
		parquet.DataPageStatistics(false),
	}
	return &Writer{file: parquet.NewGenericWriter[Row](out, options...), extent: Extent{First: math.MaxInt64}, texts: map[string]struct{}{}}
}

// Write appends a row. Rows must come in the order of Compare.
func (w *Writer) Write(r *Row) error {
	w.page = append(w.page, *r)
	w.extent.First = min(w.extent.First, r.Delivery())
	w.extent.Last = max(w.extent.Last, r.Delivery())
	w.extent.Rows++
	if len(w.page) < PageRows {
		return nil
	}
	return w.endPage()
}

func (w *Writer) endPage() error {
	if _, err := w.file.Write(w.page); err != nil {
		return err
	}
	for _, column := range w.file.ColumnWriters() {
		if err := column.Flush(); err != nil {
			return err
		}
	}
	w.weighTexts()
	w.groupRows += len(w.page)
	w.page = w.page[:0]
	if w.groupRows < groupRows && w.weight < groupTexts {
		return nil
	}
	w.groupRows = 0
	w.weight = 0
	clear(w.texts)
	return w.file.Flush()
}

func (w *Writer) weighTexts() {
	var recent [Texts][recentTexts]string
	for i := range w.page {
		for column, text := range w.page[i].Texts() {
			if *text == "" {
				continue
			}
			seen := &recent[column][(len(*text)+int((*text)[0])*7+int((*text)[len(*text)-1])*31)%recentTexts]
			if *text == *seen {
				continue
			}
			*seen = *text
			if _, known := w.texts[*text]; !known {
				w.texts[strings.Clone(*text)] = struct{}{}
				w.weight += textWeight + len(*text)
			}
		}
	}
}

// Close ends the file.
func (w *Writer) Close() (Extent, error) {
	if len(w.page) > 0 {
		if err := w.endPage(); err != nil {
			return Extent{}, err
		}
	}
	return w.extent, w.file.Close()
}
