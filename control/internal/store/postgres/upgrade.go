package postgres

import (
	"context"
	"database/sql"

	"github.com/pressly/goose/v3"

	"github.com/edgehop/edgehop/control/internal/store/sqldb"
)

// The lock on the head waits for the writes that are under way. The columns are SQLite's, which says what each holds.
const valueTables = `
LOCK TABLE log_head IN EXCLUSIVE MODE;
DROP INDEX links_by_destination, links_by_death, links_by_owner, links_by_domain, links_by_imported_clicks;
ALTER TABLE links RENAME TO released_links;
ALTER INDEX links_pkey RENAME TO released_links_pkey;

CREATE TABLE links (
    id               bigint PRIMARY KEY,
    owner            bigint NOT NULL,
    domain           bytea NOT NULL,
    imported_clicks  bigint NOT NULL,
    deleted          smallint NOT NULL,
    destination_hash integer,
    dead_at          bigint,
    value            bytea NOT NULL
);
CREATE INDEX links_by_destination ON links (destination_hash, id) WHERE destination_hash IS NOT NULL;
CREATE INDEX links_by_death ON links (dead_at, id) WHERE dead_at IS NOT NULL;
CREATE INDEX links_by_owner ON links (owner, id);
CREATE INDEX links_by_domain ON links (domain, id) WHERE domain != '';
CREATE INDEX links_by_imported_clicks ON links (imported_clicks) WHERE imported_clicks > 0;

CREATE TABLE documents (
    kind bytea NOT NULL,
    key  bytea NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE documents ALTER body SET STORAGE EXTERNAL; -- most long ones are hashes, which do not compress
CREATE UNIQUE INDEX documents_by_key ON documents (kind, bounded(key));`

// upgrade is migration 2, which stores each link as one value and everything small as documents.
func upgrade() *goose.Migration {
	run := func(ctx context.Context, tx *sql.Tx) error {
		q := &session{pool: &pool{translated: map[string]string{}}, on: tx}
		if err := sqldb.AwaitRelease(ctx, q); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, valueTables); err != nil {
			return err
		}
		if err := sqldb.Upgrade(ctx, q); err != nil {
			return err
		}
		return q.send(ctx)
	}
	return goose.NewGoMigration(2, &goose.GoFunc{RunTx: run}, nil)
}

const lookupsTable = `
CREATE TABLE lookups (
    lookup  bytea NOT NULL,
    owner   bigint NOT NULL,
    link_id bigint NOT NULL
);
CREATE UNIQUE INDEX lookups_by_value ON lookups (bounded(lookup), link_id);
CREATE INDEX lookups_by_owner ON lookups (owner, bounded(lookup), link_id);`

// addLookups is migration 3. A node that knew nothing of the table would leave it behind the links.
func addLookups() *goose.Migration {
	run := func(ctx context.Context, tx *sql.Tx) error {
		if err := sqldb.AwaitRelease(ctx, &session{pool: &pool{translated: map[string]string{}}, on: tx}); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, lookupsTable)
		return err
	}
	return goose.NewGoMigration(3, &goose.GoFunc{RunTx: run}, nil)
}
