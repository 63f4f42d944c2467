package archive

import (
	"context"
	"errors"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/shared/click"
)

// Errors of Scan and List.
var (
	// ErrTooMuch means that a selection would read too many clicks. A shorter range, or fewer links, reads less.
	ErrTooMuch = errors.New("that would read too many clicks")
	// ErrBusy means that other reports used the budget for too long, or that the archive is far behind. It may be asked again.
	ErrBusy = errors.New("the archive of clicks is busy")
	// ErrCursor means that a cursor is not one that List or End gave.
	ErrCursor = errors.New("that is not a cursor of the list of clicks")
)

// MaxPage is the most clicks in a Page.
const MaxPage = 10_000

// Click is a click as the archive keeps it, which is without its Owner.
type Click struct {
	click.Click
	// Domain and Code are the link's when it was clicked. The default domain is empty.
	Domain, Code string
	PoP          string
	// ID is the same whenever the click is listed with the same filters, and no other click's.
	ID string
}

// Page is some clicks, in order of arrival.
type Page struct {
	Clicks []Click
	// Cursor is never empty. It works on any node, and for as long as the clicks are kept.
	Cursor string
	// More says that the page ended before the clicks that have arrived did. It
	// may then be empty, if a very great many clicks were passed over.
	More bool
	// Missed says that the archive is off, and that clicks after the cursor that was given may have left the inbox unlisted.
	Missed bool
}

var errUnbuilt = errors.New("the archive cannot be read yet")

// Scan sums a selection of all the clicks that have arrived, those still in the inbox too. Any node may call it, at any time.
func (a *Archive) Scan(context.Context, scan.Query) (*scan.Result, error) { return nil, errUnbuilt }

// List returns up to limit selected clicks that arrived after a cursor. The empty cursor is the beginning.
func (a *Archive) List(_ context.Context, _ scan.Selection, cursor string, limit int) (*Page, error) {
	return nil, errUnbuilt
}

// End returns the cursor that follows every click that has arrived.
func (a *Archive) End(context.Context) (string, error) { return "", errUnbuilt }
