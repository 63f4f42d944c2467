// Package postgres keeps links and clicks in a PostgreSQL database that several control
// nodes share. Each has a schema and a lock of its own, so that counting never holds up a write to the links.
//
// Text is kept as bytea, which takes NUL and invalid UTF-8 and sorts by its bytes in any
// locale. Truth values are integers.
package postgres

import (
	"context"
	"embed"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/edgehop/edgehop/control/internal/store/sqldb"
)

//go:embed migrations
var migrations embed.FS

// Open opens or creates the store in the database at url.
func Open(ctx context.Context, url string) (*sqldb.Store, error) {
	db, err := open(ctx, url, "edgehop", "migrations/links", "log_head", upgrade(), addLookups())
	if err != nil {
		return nil, err
	}
	return sqldb.NewStore(db), nil
}

// OpenClicks does the same for clicks. Their inbox takes about inboxLimit bytes.
func OpenClicks(ctx context.Context, url string, inboxLimit int64) (*sqldb.Clicks, error) {
	db, err := open(ctx, url, "edgehop_clicks", "migrations/clicks", "progress")
	if err != nil {
		return nil, err
	}
	return sqldb.NewClicks(db, inboxLimit), nil
}

func open(ctx context.Context, url, schema, folder, head string, inGo ...*goose.Migration) (*DB, error) {
	files, err := fs.Sub(migrations, folder)
	if err != nil {
		return nil, err
	}
	return OpenSchema(ctx, url, Schema{Name: schema, Migrations: files, InGo: inGo, Head: head})
}
