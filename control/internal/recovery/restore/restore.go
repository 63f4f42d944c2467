// Package restore makes an installation from a backup or a replica, and applies the ledgers that have survived.
package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/backup"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/recovery/disk"
	"github.com/edgehop/edgehop/control/internal/recovery/folder"
	"github.com/edgehop/edgehop/control/internal/recovery/history"
	"github.com/edgehop/edgehop/control/internal/recovery/replication"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/engines"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/ledgerfile"
)

// Config names an empty installation.
type Config struct {
	DataDir string
	// Store is a database's URL, or empty for SQLite in DataDir.
	Store string
	// Archive is the URL that a backup's raw clicks go to, or empty for DataDir.
	Archive string
	// Previous, if not empty, is an old data folder to take the ledger from, if it is the same installation's.
	Previous string
	// Check, if not nil, is asked before the store is touched. If it fails, nothing is left behind.
	Check func() error
	Watch backup.Watcher // may be nil
}

// Outcome is what a restore came to.
type Outcome struct {
	// Summary is nil after a restore from a replica. CopiedAt is then the moment that its links are
	// of, and ClicksError, if not nil, why the counts of clicks did not come with them.
	Summary     *backup.Summary
	CopiedAt    time.Time
	ClicksError error
	// Sources are those whose ledger was taken, and Applied what had to be changed for it.
	Sources, Applied []string
	// PreviousUsed says that Config.Previous is this installation's, and PoPCarried that its built-in PoP's links came along.
	PreviousUsed, PoPCarried bool
	// PoPs are those elsewhere that the database knows to have joined. They may know more.
	PoPs []string
}

// FromBackup makes an installation from a backup. No control node may be running on it.
func FromBackup(ctx context.Context, c Config, file io.Reader) (*Outcome, error) {
	var r *backup.Reader
	var files objects.Store
	check := func() (err error) {
		files, err = objects.Open(c.Archive, c.DataDir)
		if err == nil && c.Check != nil {
			err = c.Check()
		}
		if err == nil {
			r, err = backup.NewReader(file)
		}
		return err
	}
	return c.restore(ctx, check, nil, func(db *engines.Databases, done *restoration) (err error) {
		done.Summary, err = backup.Target{Store: db.Store, Clicks: db.Clicks, Archive: files, Now: time.Now, Watch: c.Watch}.Restore(ctx, r)
		return err
	})
}

// FromReplica makes a SQLite installation from the replica at url.
func FromReplica(ctx context.Context, c Config, url string) (*Outcome, error) {
	var replica *replication.Replica
	var inReplica [][]byte
	check := func() (err error) {
		if replica, err = replication.Open(url); err != nil {
			return err
		}
		data, err := replica.ReadLedger(ctx)
		if err != nil {
			return err
		}
		inReplica, err = ledgerfile.Decode(data)
		return err
	}
	fetch := func(done *restoration) error { return done.fetchDatabases(ctx, replica) }
	return c.restore(ctx, check, fetch, func(db *engines.Databases, done *restoration) error {
		done.ledgers = append(done.ledgers, ledgerCopy{"the replica", inReplica})
		return backup.Adopt(ctx, db.Store, time.Now())
	})
}

// fetchDatabases writes the replica's databases to the empty folder. The store comes last, so a folder that has it is whole.
func (r *restoration) fetchDatabases(ctx context.Context, replica *replication.Replica) (err error) {
	linksPath, clicksPath := engines.SQLitePaths(r.dir.Path)
	_, r.ClicksError = replica.FetchClicks(ctx, clicksPath)
	r.CopiedAt, err = replica.FetchLinks(ctx, linksPath)
	if err != nil && r.ClicksError == nil {
		err = errors.Join(err, os.Remove(clicksPath))
	}
	return err
}

// restore marks the folder first of all, and unmarks it last, so that no start takes it for a new one.
// fetch, which may be nil, is called before the databases are opened, and fill after.
func (c Config) restore(ctx context.Context, check func() error, fetch func(*restoration) error, fill func(*engines.Databases, *restoration) error) (_ *Outcome, err error) {
	unmark, err := markRestoring(c.DataDir)
	if err != nil {
		return nil, err
	}
	if err := check(); err != nil {
		return nil, errors.Join(err, unmark())
	}
	dir, err := datadir.Open(c.DataDir, datadir.Control, "")
	if err != nil {
		return nil, errors.Join(err, unmark())
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	done := &restoration{dir: dir}
	if fetch != nil {
		if err := fetch(done); err != nil {
			return nil, err
		}
	}
	db, err := engines.Open(ctx, c.Store, dir.Path)
	if err != nil {
		return nil, err
	}
	err = fill(db, done)
	if err == nil {
		err = done.finish(ctx, c, db.Store)
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	return &done.Outcome, os.Remove(dir.Join(folder.RestoringFile))
}

// restoration is a restore under way.
type restoration struct {
	Outcome
	dir     *datadir.Dir
	ledgers []ledgerCopy
}

func (r *restoration) finish(ctx context.Context, c Config, db store.Store) error {
	id, err := secrets.Load(ctx, db)
	if err != nil {
		return err
	}
	if err := history.MarkRestored(ctx, db); err != nil {
		return fmt.Errorf("finish the restore: %w", err)
	}
	if err := r.takePrevious(c.Previous, id); err != nil {
		return err
	}
	if err := r.applyLedgers(ctx, db, id); err != nil {
		return err
	}
	if err := r.listPoPs(ctx, db); err != nil {
		return err
	}
	return errors.Join(engines.MarkFolder(c.Store, r.dir.Path), folder.Mark(r.dir.Path, id))
}

// markRestoring leaves no mark on a folder that is not empty. It lets be what is worth bringing from
// the old folder: the admin key, the ledger, the built-in PoP's journal and the raw clicks.
func markRestoring(path string) (unmark func() error, err error) {
	entries, err := os.ReadDir(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, fmt.Errorf("read the data folder: %w", err)
	}
	welcome := []string{secrets.AdminKeyFile, ledgerfile.Name, folder.RestoringFile, disk.BallastFile, "pop", "archive", "lost+found"}
	for _, entry := range entries {
		halfMarked := strings.HasPrefix(entry.Name(), "."+folder.RestoringFile) // by a restore that was killed
		if !halfMarked && !datadir.IsOwn(entry.Name()) && !slices.Contains(welcome, entry.Name()) {
			return nil, errNotEmpty(path, entry.Name())
		}
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	mark := filepath.Join(path, folder.RestoringFile)
	wasMarked := folder.Exists(mark)
	unmark = func() error {
		if wasMarked {
			return nil
		}
		if err := os.Remove(mark); err != nil || !isNew {
			return err
		}
		return os.Remove(path)
	}
	// The file is made under its own name at once, and then replaced to have it synced.
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		return nil, fmt.Errorf("mark the data folder: %w", err)
	}
	return unmark, datadir.WriteFile(mark, []byte("A restore into this folder has not finished.\n"))
}

// errNotEmpty says so if a server is running there.
func errNotEmpty(path, file string) error {
	if folder.Exists(filepath.Join(path, "format.json")) {
		dir, err := datadir.Open(path, datadir.Control, "")
		if err != nil {
			return err
		}
		defer dir.Close()
	}
	return fmt.Errorf("the data folder %s is not empty (it has %s): restore into a new one", path, file)
}
