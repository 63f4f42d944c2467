-- +goose Up

CREATE TABLE lookups (
    lookup  bytea NOT NULL,
    owner   bigint NOT NULL,
    link_id bigint NOT NULL
);
CREATE UNIQUE INDEX lookups_by_value ON lookups (bounded(lookup), link_id);
CREATE INDEX lookups_by_owner ON lookups (owner, bounded(lookup), link_id);
