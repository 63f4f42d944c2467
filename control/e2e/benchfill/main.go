// Benchfill makes a SQLite data folder for the benchmarks, some twenty times faster than
// the API could. It reads a destination from each line of its input, and writes that link's code.
//
// The folder is like one whose log has been trimmed. Destinations are neither checked nor indexed for reuse.
package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/program"
)

type command struct {
	Dir    string `arg:"" type:"path" help:"The data folder to create."`
	Clicks int    `help:"Also make up an archive of so many clicks on the links. They are in no rollup."`
	Days   int    `default:"30" help:"The days before today that the clicks are spread over."`
}

func (c *command) Run(ctx context.Context) (err error) {
	if err := os.Mkdir(c.Dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(c.Dir, "edgehop.db")
	links, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	id, err := secrets.Load(ctx, links)
	if err := errors.Join(err, links.Close()); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	made, err := fill(ctx, tx, id.Codec, os.Stdin, os.Stdout)
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	if err := tx.Commit(); err != nil || c.Clicks == 0 {
		return err
	}
	return c.fillArchive(ctx, id.Codec, made)
}

func fill(ctx context.Context, tx *sql.Tx, codec *codes.Codec, in io.Reader, out io.Writer) (made int, err error) {
	insert, err := tx.PrepareContext(ctx, `INSERT INTO links (id, owner, domain, imported_clicks, deleted, value) VALUES (?, ?, '', 0, 0, ?)`)
	if err != nil {
		return 0, err
	}
	defer insert.Close()
	lines := bufio.NewScanner(in)
	list := bufio.NewWriter(out)
	now := link.Rounded(time.Now())
	l := link.Link{Owner: store.Admin, CreatedAt: now, UpdatedAt: now, Settings: link.Defaults()}
	n := int64(0)
	for ; lines.Scan() && ctx.Err() == nil; n++ {
		l.ID = uint64(n)
		l.Version = l.ID + 1
		l.Code = codec.Encode(l.ID)
		l.Destination = lines.Text()
		if _, err := insert.Exec(n, int64(l.Owner), link.Encode(&l)); err != nil { //nolint:noctx // a context costs a goroutine for each row
			return 0, err
		}
		fmt.Fprintln(list, l.Code)
	}
	_, err = tx.ExecContext(ctx, `UPDATE counter SET high_water = ?1; UPDATE log_head SET seq = ?1, trimmed = ?1`, n)
	return int(n), errors.Join(err, lines.Err(), list.Flush())
}

func main() {
	program.Main("benchfill", "Make a data folder with many links, for the benchmarks.", new(command))
}
