package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/qr"
	"github.com/edgehop/edgehop/shared/poplink"
)

// qrCommand has variables of its own, so that EDGEHOP_FORMAT can stay the export's.
type qrCommand struct {
	codeArgument
	Output string     `short:"o" env:"EDGEHOP_QR_OUTPUT" placeholder:"FILE" help:"Save it to a file that ends in .png or .svg."`
	Format *qr.Format `env:"EDGEHOP_QR_FORMAT" enum:"png,svg" placeholder:"FORMAT" help:"png or svg, whatever the file is called. With no --output, the image goes to standard output."`
	Size   int        `env:"EDGEHOP_QR_SIZE" default:"512" placeholder:"PIXELS" help:"An image's width and height, from 64 to 2048 (${default})."`
	clientFlags
}

func (*qrCommand) Help() string {
	return `Examples:

  edgehop qr sale
  edgehop qr sale --output poster.svg`
}

func (q *qrCommand) Run(ctx context.Context) error {
	format := qr.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(q.Output), ".")))
	if q.Format != nil {
		format = *q.Format
	}
	if q.Output == "-" {
		q.Output = ""
		format = cmp.Or(format, qr.PNG)
	}
	if q.Output != "" && format != qr.PNG && format != qr.SVG {
		return fmt.Errorf("--output: %q must end in .png or .svg, unless --format says which it is", q.Output)
	}
	l, err := q.finding(links.Spelling).Link(ctx, q.code())
	if err != nil {
		return q.advise(err)
	}
	if l.State != string(link.Live) {
		fmt.Fprintf(os.Stderr, "This link is %s.\n", l.State)
	}
	drawing, err := q.draw(l.ShortURL, format)
	if err != nil || q.Output == "" {
		return q.show(l, err, func() { fmt.Printf("%s", drawing) })
	}
	err = os.WriteFile(q.Output, drawing, 0o666) //nolint:gosec // made to be shared
	return q.show(l, err, func() { fmt.Printf("Saved %s, which leads to %s\n", q.Output, l.ShortURL) })
}

// draw takes no format to mean the terminal.
func (q *qrCommand) draw(shortURL string, format qr.Format) ([]byte, error) {
	code, err := qr.New(poplink.ScanURL(shortURL))
	if err != nil {
		return nil, err
	}
	if format == "" {
		return []byte(code.Text() + shortURL + "\n"), nil
	}
	return code.Image(format, q.Size)
}
