package accounts

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/store"
)

// fileKeyPrefix begins the ID of each key that has been in the admin key's file.
const fileKeyPrefix = "file-"

// IsFileKey reports whether an ID is that of a key which has been in a data folder's file.
func IsFileKey(id string) bool { return strings.HasPrefix(id, fileKeyPrefix) }

// Adoption is what came of the key in the admin key's file.
type Adoption struct {
	// Works is false for a key that was revoked or has expired, which stays so, and for another account's, which stays theirs.
	Works bool
	// Revoked is what went with the key that was in the file before.
	Revoked Made
}

// AdoptFileKey makes the key in a data folder's file one of the built-in admin's. Any that was in
// that folder before is revoked with all that it made, even if it had been revoked alone.
func (s *Service) AdoptFileKey(ctx context.Context, folderID string, hash secrets.Digest) (Adoption, error) {
	prefix := fmt.Sprintf("%s%.8s-", fileKeyPrefix, strings.ToLower(folderID))
	return cache.Change(ctx, s.Section, func() (Adoption, error) { return s.adopt(ctx, prefix, hash) })
}

func (s *Service) adopt(ctx context.Context, prefix string, hash secrets.Digest) (Adoption, error) {
	s.inFile = hash
	current, known := s.keyWithHash(hash)
	replaced := !known
	var former []store.Key
	for _, key := range s.Keys(store.Admin) {
		if strings.HasPrefix(key.ID, prefix) && key.ID != current.ID {
			former = append(former, key)
			replaced = replaced || key.RevokedAt.IsZero()
		}
	}
	actor := access.Job("start")
	var adoption Adoption
	if replaced {
		l, err := s.readLineage(ctx, actor)
		if err != nil {
			return adoption, err
		}
		inUse := actor
		inUse.Key = current.ID // the operator may have put in a key that the former one made
		made := s.descendants(l, inUse, former...)
		if err := s.revoke(ctx, actor, former, made); err != nil {
			return adoption, err
		}
		adoption.Revoked = made.count()
	}
	if known {
		adoption.Works = current.Account == store.Admin && current.RevokedAt.IsZero() && !current.HasExpired(s.now())
		return adoption, nil
	}
	adoption.Works = true
	return adoption, s.addKey(ctx, actor, store.Key{ID: prefix + newKeyID(), Account: store.Admin, Name: secrets.AdminKeyFile, SecretHash: hash, CreatedAt: s.now()})
}

// keyWithHash finds revoked keys too.
func (s *Service) keyWithHash(hash secrets.Digest) (store.Key, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, keys := range s.keys {
		for _, key := range keys {
			if bytes.Equal(key.SecretHash, hash) {
				return key, true
			}
		}
	}
	return store.Key{}, false
}
