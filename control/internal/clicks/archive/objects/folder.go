package objects

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/edgehop/edgehop/shared/datadir"
)

const (
	// scratchPrefix begins the name of a file that is being made. Query engines pass over such a name.
	scratchPrefix = ".writing"
	// abandonedAfter is how long a scratch file must lie untouched to be taken for a dead node's.
	abandonedAfter = 10 * time.Minute
)

// Folder is the Store in a directory, which is made when it is first written to.
type Folder string

// readDir finds nothing in what is gone, or is no directory.
func (f Folder) readDir(name string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(filepath.Join(string(f), name))
	if errors.Is(err, fs.ErrNotExist) || name != "" && errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return entries, err
}

// List implements Store.
func (f Folder) List(_ context.Context, from, to string) ([]string, error) {
	top, err := f.readDir("")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range top {
		if entry.Name() >= from && entry.Name() < to {
			names = append(names, entry.Name())
		}
	}
	for range 2 {
		var beneath []string
		for _, name := range names {
			entries, err := f.readDir(name)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				beneath = append(beneath, name+"/"+entry.Name())
			}
		}
		names = beneath
	}
	return names, nil
}

// Open implements Store.
func (f Folder) Open(_ context.Context, name string) (*os.File, error) {
	return os.Open(filepath.Join(string(f), name))
}

// ReadsWholeFiles implements Store.
func (Folder) ReadsWholeFiles() bool { return false }

// Prefetch has nothing to do.
func (Folder) Prefetch(context.Context, []string) {}

// Create implements Store. It clears away the scratch files that crashes have left.
func (f Folder) Create() (*os.File, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	entries, err := f.readDir("")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(string(f), entry.Name())) // another node may have been first
		}
	}
	return os.CreateTemp(string(f), scratchPrefix)
}

// Put implements Store.
func (f Folder) Put(_ context.Context, name string, scratch *os.File) error {
	defer Discard(scratch)
	path := filepath.Join(string(f), name)
	inner := filepath.Dir(path)
	if _, err := os.Stat(inner); err != nil {
		if err := os.MkdirAll(inner, 0o700); err != nil {
			return err
		}
		if err := errors.Join(datadir.SyncDir(filepath.Dir(inner)), datadir.SyncDir(string(f))); err != nil {
			return err
		}
	}
	return datadir.Rename(scratch, path)
}

// Delete implements Store. It removes the directories that it leaves empty.
func (f Folder) Delete(_ context.Context, name string) error {
	path := filepath.Join(string(f), name)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	inner := filepath.Dir(path)
	if os.Remove(inner) == nil {
		_ = os.Remove(filepath.Dir(inner)) // unless it holds others
	}
	return nil
}
