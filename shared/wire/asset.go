package wire

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"
)

// AssetName says what an asset is for.
type AssetName string

// The assets. A PoP passes over one that it does not know.
const (
	// AssetManual and AssetLists are the layers of package blocklist.
	AssetManual AssetName = "blocklist-manual"
	AssetLists  AssetName = "blocklist-lists"
	// AssetModules is an encoded Modules.
	AssetModules AssetName = "modules"
	// AssetDomains is an encoded Domains.
	AssetDomains AssetName = "domains"
	// AssetDomainFiles is an encoded DomainFiles.
	AssetDomainFiles AssetName = "domain-files"
)

// Asset describes a file that the control plane hands out in chunks. It is in a
// sealed Batch, so its hash vouches for the file.
type Asset struct {
	Name AssetName `cbor:"1,keyasint"`
	// Hash is the file's SHA-256. It and Size are zero if there is to be no file.
	Hash Hash  `cbor:"2,keyasint,omitzero"`
	Size int64 `cbor:"3,keyasint,omitempty"`
	// Revision orders an asset's states within Term.
	Term     uint64 `cbor:"4,keyasint"`
	Revision uint64 `cbor:"5,keyasint"`
}

// ReadAsset decodes an asset's file. The path is empty if there is to be no file, and M is then zero.
func ReadAsset[M Message](path string) (*M, error) {
	if path == "" {
		return new(M), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Decode[M](data)
}

// Covers reports whether a is other, or a later state of it.
func (a Asset) Covers(other Asset) bool {
	return a.Name == other.Name && a.Term == other.Term && a.Revision >= other.Revision
}

// Verify checks that the file at path is the asset's.
func (a Asset) Verify(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if Hash(hash.Sum(nil)) != a.Hash {
		return errors.New("the file is damaged: its hash does not match")
	}
	return nil
}
