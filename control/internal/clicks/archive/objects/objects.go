// Package objects keeps named files that never change, in a folder or an S3 bucket that several nodes may share.
package objects

import (
	"context"
	"os"
	"path/filepath"

	"github.com/edgehop/edgehop/control/internal/outbound/location"
)

// Store is safe for concurrent use. A name is three words with slashes between them.
type Store interface {
	// List returns, sorted, the names from one up to but without another. Both are compared with a name's first word.
	List(ctx context.Context, from, to string) ([]string, error)
	// Open returns a file that stays readable if the object is deleted, or fs.ErrNotExist.
	Open(ctx context.Context, name string) (*os.File, error)
	// ReadsWholeFiles says that to open a file costs as much as to read all of it.
	ReadsWholeFiles() bool
	// Prefetch says that these will be opened soon, in this order. It may wait for them.
	Prefetch(ctx context.Context, names []string)
	// Create returns a scratch file, which must be given to Put or Discard.
	Create() (*os.File, error)
	// Put closes a scratch file, and makes it an object that survives a power loss. It appears whole or not at all.
	Put(ctx context.Context, name string, scratch *os.File) error
	// Delete passes over an object that does not exist.
	Delete(ctx context.Context, name string) error
}

// Open returns the store at a URL, which is file:///DIR or s3://BUCKET/PATH. It makes no request.
// The empty URL is a folder in the data folder. A bucket keeps a cache there, which it empties first.
func Open(url, dataDir string) (Store, error) {
	if url == "" {
		return Folder(filepath.Join(dataDir, "archive")), nil
	}
	at, err := parse(url)
	if err != nil {
		return nil, err
	}
	if at.Dir != "" {
		return Folder(at.Dir), nil
	}
	return openBucket(at, filepath.Join(dataDir, "archive-cache"))
}

// LeftBehind returns the data folder's own archive if that has files, and the store is another. Otherwise it is empty.
func LeftBehind(s Store, dataDir string) string {
	own := filepath.Join(dataDir, "archive")
	if files, _ := filepath.Glob(filepath.Join(own, "*", "*", "*.parquet")); len(files) == 0 {
		return ""
	}
	if folder, ok := s.(Folder); ok {
		ownInfo, ownErr := os.Stat(own)
		info, err := os.Stat(string(folder))
		if ownErr == nil && err == nil && os.SameFile(ownInfo, info) {
			return ""
		}
	}
	return own
}

// Check refuses a URL that Open would, and changes nothing.
func Check(url string) error {
	if url == "" {
		return nil
	}
	at, err := parse(url)
	if err != nil || at.Dir != "" {
		return err
	}
	return at.CheckCredentials(os.Getenv)
}

// Describe is the same for two nodes that may be sharing a store. They may mount a folder at different paths.
func Describe(url string) string {
	at, err := parse(url)
	if err != nil || at.Dir != "" {
		return ""
	}
	return at.String()
}

func parse(url string) (location.Location, error) { return location.Parse("--archive", url, os.Getenv) }

// Discard removes a scratch file. It does nothing after Put.
func Discard(scratch *os.File) {
	_ = scratch.Close()           // it may be closed already
	_ = os.Remove(scratch.Name()) // what is left is cleared away later
}
