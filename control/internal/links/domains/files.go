package domains

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

// Limits on domains' files, in bytes. Every PoP keeps them all in memory.
const (
	MaxFile     = 256 << 10
	maxAllFiles = 32 << 20
)

type auditedFile struct {
	Name   wire.DomainFileName `json:"name"`
	Size   int                 `json:"size"`
	SHA256 string              `json:"sha256"`
}

func auditedFileOf(f *store.DomainFile) *auditedFile {
	if f == nil {
		return nil
	}
	return &auditedFile{Name: f.Name, Size: len(f.Data), SHA256: fmt.Sprintf("%x", sha256.Sum256(f.Data))}
}

// Files returns a domain's own files, or an alias's. They must not be modified.
func (s *Service) Files(d Domain) []store.DomainFile { return s.current.Load().filesOf(d.Name) }

// File returns one of Files.
func (s *Service) File(actor access.Actor, typed, name string) (*store.DomainFile, error) {
	d, file, err := s.findFile(actor, typed, name)
	if err == nil && file == nil {
		err = problem.New(problem.NotFound, "%s has no %s of its own", d.Host, name)
	}
	return file, err
}

// findFile returns a nil file if the domain could have one of that name, and has not.
func (s *Service) findFile(actor access.Actor, typed, name string) (Domain, *store.DomainFile, error) {
	d, err := s.toChange(actor, typed)
	if err != nil {
		return d, nil, err
	}
	if !slices.Contains(wire.DomainFileNames(), wire.DomainFileName(name)) {
		return d, nil, problem.New(problem.InvalidRequest, "%.60q is not among the files that a domain can have: %v", name, wire.DomainFileNames()).In("name")
	}
	for _, file := range s.Files(d) {
		if string(file.Name) == name {
			return d, &file, nil
		}
	}
	return d, nil, nil
}

// PutFile adds or replaces a file of a domain or an alias.
func (s *Service) PutFile(ctx context.Context, actor access.Actor, typed, name string, content io.Reader) (*Changed, error) {
	if _, _, err := s.findFile(actor, typed, name); err != nil {
		return nil, err
	}
	file, err := readFile(wire.DomainFileName(name), content)
	if err != nil {
		return nil, err
	}
	if refusal := s.requireOfPoPs("a domain's files"); refusal != nil {
		return nil, refusal
	}
	return s.replaceFile(ctx, actor, typed, name, file)
}

// RemoveFile removes one. If there is none it changes nothing, and gives the same asset to confirm.
func (s *Service) RemoveFile(ctx context.Context, actor access.Actor, typed, name string) (*Changed, error) {
	return s.replaceFile(ctx, actor, typed, name, nil)
}

func readFile(name wire.DomainFileName, content io.Reader) (*store.DomainFile, error) {
	data, err := io.ReadAll(io.LimitReader(content, MaxFile+1))
	switch {
	case len(data) > MaxFile:
		return nil, problem.New(problem.TooLarge, "the file is over %d KiB, which is the limit", MaxFile>>10)
	case err != nil:
		return nil, problem.New(problem.InvalidRequest, "the file did not arrive whole: %v", err)
	case len(data) == 0:
		return nil, problem.New(problem.InvalidRequest, "the file is empty")
	}
	mediaType, refusal := mediaTypeOf(name, data)
	if refusal != nil {
		return nil, refusal
	}
	return &store.DomainFile{Name: name, MediaType: mediaType, Data: data}, nil
}

// replaceFile takes a nil file to remove it.
func (s *Service) replaceFile(ctx context.Context, actor access.Actor, typed, name string, file *store.DomainFile) (*Changed, error) {
	return cache.Change(ctx, s.Section, func() (*Changed, error) {
		d, old, err := s.findFile(actor, typed, name)
		if err != nil {
			return nil, err
		}
		change := access.Change[auditedFile]{Action: "domain.file.put", Target: d.Host, Before: auditedFileOf(old), After: auditedFileOf(file)}
		switch {
		case file == nil && old == nil, file != nil && old != nil && *change.Before == *change.After:
		case file == nil:
			change.Action = "domain.file.remove"
			err = s.Section.Commit(ctx, func(tx store.Tx) error {
				return errors.Join(store.DomainFiles.Delete(tx, old.Key()), tx.Audit(change.By(actor, s.config.Now())))
			})
		default:
			file.Domain = d.Name
			file.UpdatedAt = s.config.Now()
			err = s.saveFile(ctx, file, change.By(actor, file.UpdatedAt))
		}
		if err != nil {
			return nil, err
		}
		return &Changed{Domain: d, Asset: s.config.Assets.Get(wire.AssetDomainFiles)}, nil
	})
}

func (s *Service) saveFile(ctx context.Context, file *store.DomainFile, entry store.AuditEntry) error {
	total := len(file.Data)
	for _, other := range s.current.Load().files {
		if other.Key() != file.Key() {
			total += len(other.Data)
		}
	}
	if total > maxAllFiles {
		return problem.New(problem.TooLarge, "the files of all domains would be over %d MiB, which is the limit", maxAllFiles>>20)
	}
	return s.Section.Commit(ctx, func(tx store.Tx) error { return errors.Join(store.DomainFiles.Save(tx, *file), tx.Audit(entry)) })
}

// deleteFiles goes with the removal of a domain.
func (st *state) deleteFiles(tx store.Tx, name string) (err error) {
	for _, file := range st.filesOf(name) {
		err = errors.Join(err, store.DomainFiles.Delete(tx, file.Key()))
	}
	return err
}

func (st *state) filesOf(name string) (own []store.DomainFile) {
	for _, file := range st.files {
		if file.Domain == name {
			own = append(own, file)
		}
	}
	return own
}

// encodedFiles is the file of wire.AssetDomainFiles, or nil if there is to be none.
func (st *state) encodedFiles() []byte {
	var all wire.DomainFiles
	for _, file := range st.files {
		hosts := []string{file.Domain}
		if st.rows[file.Domain].AliasOf != "" {
			if file.Domain == st.baseHost {
				continue // the default domain has taken the alias's place
			}
			other := otherForm(file.Domain)
			if _, registered := st.row(other); !registered {
				hosts = append(hosts, other)
			}
		}
		all.List = append(all.List, wire.DomainFile{Hosts: hosts, Name: file.Name, MediaType: file.MediaType, Data: file.Data})
	}
	if len(all.List) == 0 {
		return nil
	}
	return wire.Encode(&all)
}
