package datadir

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
)

// WriteFile replaces a file, readable by its owner alone, so that after a power
// loss it is either all old or all new, and new once WriteFile has returned.
// It clears away what a crash left of earlier calls, so a path may have only
// one writer at a time.
func WriteFile(path string, data []byte) error {
	err := writeBeside(path, data)
	if errors.Is(err, syscall.ENOSPC) {
		return writeToSpare(path, data)
	}
	return err
}

func writeBeside(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := Prune(dir, "."+filepath.Base(path)+"[0-9]*"); err != nil {
		return err
	}
	file, err := renameio.TempFile(dir, path)
	if err != nil {
		return writeError(path, err)
	}
	if _, err = file.Write(data); err == nil {
		err = file.CloseAtomicallyReplace()
	}
	if err != nil {
		return errors.Join(writeError(path, err), file.Cleanup())
	}
	return SyncDir(dir)
}

// writeError names path in place of a temporary file, whose random name would make each
// repeat of a failure look new to a caller that logs only changes.
func writeError(path string, err error) error {
	return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
}

// Rename syncs and closes a finished file, and gives it its lasting name.
func Rename(f *os.File, path string) error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// Prune removes the files of dir that match pattern, but for those named in keep.
func Prune(dir, pattern string, keep ...string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if match, _ := filepath.Match(pattern, entry.Name()); match && !slices.Contains(keep, entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// SyncDir makes the names in a directory survive a power loss.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
