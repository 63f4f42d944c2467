-- +goose Up

-- Finds links by an exact value: their external ID, or the set that made them.
CREATE TABLE lookups (
    lookup  TEXT NOT NULL,
    owner   INTEGER NOT NULL,
    link_id INTEGER NOT NULL,
    PRIMARY KEY (lookup, link_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX lookups_by_owner ON lookups (owner, lookup);
