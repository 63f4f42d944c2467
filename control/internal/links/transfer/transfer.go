// Package transfer holds the use cases that move many links in and out: import,
// apply and export. It knows neither HTTP nor SQL.
package transfer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Config is what the use cases stand on.
type Config struct {
	Links    *links.Service
	Catalog  *catalog.Catalog
	Domains  *domains.Service
	Accounts *accounts.Service
	Stats    *stats.Service
	Now      func() time.Time
	// Dir is for uploads alone. Open empties it.
	Dir string
}

// Service is safe for concurrent use.
type Service struct {
	config    Config
	unpacking *semaphore.Weighted

	mu sync.Mutex
	// busy has the account of each upload and import under way.
	busy []store.Account
}

// Open removes the uploads that a crash left behind.
func Open(c Config) (*Service, error) {
	if err := os.RemoveAll(c.Dir); err != nil {
		return nil, fmt.Errorf("remove old uploads: %w", err)
	}
	if err := os.Mkdir(c.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make a folder for uploads: %w", err)
	}
	return &Service{config: c, unpacking: semaphore.NewWeighted(1)}, nil
}

const (
	// MaxBytes is the largest file of an admin's, and maxMemberBytes of a member's.
	MaxBytes, maxMemberBytes = 2 << 30, 256 << 20
	// Only admins get the second half of maxBusy, so that members cannot keep them out.
	maxBusy, maxBusyPerMember = 8, 2
)

// begin takes a place among the imports under way, until end is called.
func (s *Service) begin(actor access.Actor) (end func(), err error) {
	if !actor.Writes() {
		return nil, problem.New(problem.Forbidden, "this account may read links, but not import them")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	own := 0
	for _, account := range s.busy {
		if account == actor.ID {
			own++
		}
	}
	if len(s.busy) >= maxBusy || !actor.IsAdmin() && (len(s.busy) >= maxBusy/2 || own >= maxBusyPerMember) {
		return nil, problem.New(problem.RateLimited, "too many imports are under way: try again when one has ended")
	}
	s.busy = append(s.busy, actor.ID)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := slices.Index(s.busy, actor.ID)
		s.busy = slices.Delete(s.busy, i, i+1)
	}, nil
}

// receive saves an upload to a file, which lasts until use returns.
func (s *Service) receive(actor access.Actor, upload io.Reader, use func(file *os.File, saved *io.SectionReader) error) error {
	end, err := s.begin(actor)
	if err != nil {
		return err
	}
	defer end()
	file, err := os.CreateTemp(s.config.Dir, "import-")
	if err != nil {
		return fmt.Errorf("save an upload: %w", err)
	}
	defer os.Remove(file.Name()) // what cannot be removed now goes at the next start
	defer file.Close()
	saved, err := spool(file, actor, upload)
	if err != nil {
		return fmt.Errorf("save an upload: %w", err)
	}
	return use(file, saved)
}

// spool copies an upload to a file, and returns all that it has written there.
func spool(file *os.File, actor access.Actor, upload io.Reader) (*io.SectionReader, error) {
	limit := int64(maxMemberBytes)
	if actor.IsAdmin() {
		limit = MaxBytes
	}
	size, err := io.Copy(file, io.LimitReader(upload, limit+1))
	if _, onDisk := errors.AsType[*fs.PathError](err); err != nil && !onDisk {
		err = problem.New(problem.InvalidRequest, "the upload stopped after %s, and nothing was imported: %v", humanize.IBytes(uint64(size)), err)
	} else if size > limit {
		err = problem.New(problem.TooLarge, "the file is over %s, which is this account's limit: split it", humanize.IBytes(uint64(limit)))
	}
	return io.NewSectionReader(file, 0, size), err
}
