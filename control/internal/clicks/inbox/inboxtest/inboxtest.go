// Package inboxtest is a real inbox on a real database, and a PoP to fill it.
// Only tests import it.
package inboxtest

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/wire"
)

// PoP is the name that Deliver sends under.
const PoP = "lis"

// Inbox lasts as long as its test.
type Inbox struct {
	*inbox.Inbox
	inbox.Config
	t    *testing.T
	sent uint64
}

// New returns an empty inbox, with more room than a test needs.
func New(t *testing.T, now func() time.Time) *Inbox {
	t.Helper()
	config := Config(t, now, 1<<30)
	return &Inbox{Inbox: inbox.New(config), Config: config, t: t}
}

// Config opens an empty database, whose inbox takes about limit bytes.
func Config(t *testing.T, now func() time.Time, limit int64) inbox.Config {
	t.Helper()
	dir := t.TempDir()
	db, err := sqlite.OpenClicks(t.Context(), filepath.Join(dir, "clicks.db"), limit)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return inbox.Config{Store: db, AsideDir: filepath.Join(dir, "unreadable"), Now: now, Log: slog.New(slog.DiscardHandler)}
}

// Batch encodes clicks. The key of link 7 is "link7".
func Batch(h click.Header, clicks ...click.Click) []byte {
	var b click.Builder
	for i := range clicks {
		b.Add(&clicks[i], fmt.Append(nil, "link", clicks[i].Link))
	}
	return b.Finish(h)
}

// Deliver sends the PoP's next batch.
func (in *Inbox) Deliver(clicks ...click.Click) {
	in.t.Helper()
	in.sent++
	in.take(Batch(click.Header{Number: in.sent}, clicks...))
}

// DeliverOn is Deliver for the clicks of one link, whose key it is given.
func (in *Inbox) DeliverOn(key string, clicks ...click.Click) {
	in.t.Helper()
	in.sent++
	var b click.Builder
	for i := range clicks {
		b.Add(&clicks[i], []byte(key))
	}
	in.take(b.Finish(click.Header{Number: in.sent}))
}

func (in *Inbox) take(batch []byte) {
	in.t.Helper()
	if _, err := in.Take(in.t.Context(), PoP, &wire.Clicks{Batch: batch}); err != nil {
		in.t.Fatal(err)
	}
}
