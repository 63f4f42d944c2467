// Package datadir opens the folder in which a control plane or a PoP keeps its
// state: locked against a second process, and marked with what it holds.
package datadir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Kind says whose folder it is.
type Kind string

// The kinds of folder.
const (
	Control Kind = "control plane"
	PoP     Kind = "PoP"
)

const (
	version    = 1
	markerFile = "format.json"
	lockFile   = "lock"
)

// ErrLocked means that a folder is open elsewhere.
var ErrLocked = errors.New("another Edgehop process is using it")

type marker struct {
	Version int    `json:"version"`
	Kind    Kind   `json:"kind"`
	ID      string `json:"id"`
	Owner   string `json:"owner,omitempty"`
	// Check tells a damaged marker from one that names another owner.
	Check uint32 `json:"check"`
}

func (m marker) sum() uint32 {
	return crc32.ChecksumIEEE([]byte(string(m.Kind) + m.ID + m.Owner))
}

// Dir is an open data folder.
type Dir struct {
	Path string
	// ID is random, and made with the folder.
	ID   string
	lock *flock.Flock
}

// Open creates or opens a folder, and locks it until Close. A PoP's folder is
// bound to an owner, the installation whose links it holds.
func Open(path string, kind Kind, owner string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	d := &Dir{Path: path, lock: flock.New(filepath.Join(path, lockFile))}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the data folder %s is locked: %w", path, ErrLocked)
	}
	if err := d.mark(kind, owner); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Check returns the error that Open would give for a folder's marker. It neither locks nor changes the folder.
func Check(path string, kind Kind, owner string) error {
	_, _, err := readMarker(path, kind, owner)
	return err
}

// mark makes a marker that is missing or damaged again, which is safe as each file in the folder has a version of its own.
func (d *Dir) mark(kind Kind, owner string) error {
	m, sound, err := readMarker(d.Path, kind, owner)
	if err != nil || sound {
		d.ID = m.ID
		return err
	}
	m = marker{Version: version, Kind: kind, ID: rand.Text(), Owner: owner}
	m.Check = m.sum()
	d.ID = m.ID
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return WriteFile(d.Join(markerFile), append(data, '\n'))
}

func readMarker(folder string, kind Kind, owner string) (m marker, sound bool, err error) {
	data, err := os.ReadFile(filepath.Join(folder, markerFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return m, false, err
	}
	// The version is judged even if the rest cannot be read: a later release may
	// give the other fields other types, and Unmarshal carries on past those.
	damaged := json.Unmarshal(data, &m) != nil || m.Version < 1 || m.Check != m.sum()
	switch {
	case m.Version > version:
		return m, false, fmt.Errorf("the data folder %s was written by a newer Edgehop (format %d, this one reads %d): upgrade", folder, m.Version, version)
	case damaged:
		return m, false, nil
	case m.Kind != kind:
		return m, false, fmt.Errorf("the data folder %s belongs to a %s: give this %s its own with --data", folder, m.Kind, kind)
	case m.Owner != owner:
		return m, false, fmt.Errorf("the data folder %s was set up with a join token from another control plane: check the token, or use an empty folder", folder)
	default:
		return m, true, nil
	}
}

// Owner returns the installation that a PoP's folder is bound to, or "". It neither locks nor changes the folder.
func Owner(path string) string {
	data, err := os.ReadFile(filepath.Join(path, markerFile))
	var m marker
	if err != nil || json.Unmarshal(data, &m) != nil || m.Check != m.sum() {
		return ""
	}
	return m.Owner
}

// JournalFile is where a PoP's folder has its links.
const JournalFile = "journal"

// SavedAt returns when a PoP last saved links in a folder, or the zero time if it holds none.
func SavedAt(path string) time.Time {
	info, err := os.Stat(filepath.Join(path, JournalFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// IsOwn reports whether a file in a folder is one that Open makes.
func IsOwn(name string) bool { return name == markerFile || name == lockFile }

// Join returns the path of a file in the folder.
func (d *Dir) Join(name string) string { return filepath.Join(d.Path, name) }

// Close unlocks the folder.
func (d *Dir) Close() error { return d.lock.Close() }
