package geofile

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/shared/wire"
)

// MaxBytes is the size of the largest file, packed or not.
const MaxBytes = 1 << 30

// InvalidFile is the kind of refusal for a file that is no database of places, or cannot be fetched.
const InvalidFile problem.Kind = "invalid-geoip"

// receive unpacks and checks a file, and stores its pieces. It holds only a piece in memory.
func (s *Service) receive(ctx context.Context, body io.Reader) (*store.GeoIPFile, error) {
	if err := s.receiving.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.receiving.Release(1)
	if err := os.MkdirAll(s.config.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the folder for GeoIP uploads: %w", err)
	}
	scratch, err := os.Create(filepath.Join(s.config.Dir, "incoming.mmdb"))
	if err != nil {
		return nil, err
	}
	defer os.Remove(scratch.Name())
	defer scratch.Close()

	hash := sha256.New()
	size, err := unpack(io.MultiWriter(scratch, hash), body, MaxBytes)
	if err != nil {
		return nil, err
	}
	info, err := geoip.Inspect(scratch.Name())
	if errors.Is(err, geoip.ErrNotMMDB) {
		return nil, problem.New(InvalidFile, "the file is not a whole mmdb database: give a .mmdb, .mmdb.gz or .tar.gz file, and not a CSV or ZIP edition")
	}
	if err != nil {
		return nil, problem.New(InvalidFile, "the file cannot be used: %v", err)
	}
	s.lastID = max(s.lastID+1, uint64(s.config.Now().UnixMicro()))
	file := &store.GeoIPFile{
		ID: s.lastID, Hash: wire.Hash(hash.Sum(nil)), Size: size, Type: info.Type, BuiltAt: info.BuiltAt, Cities: info.Cities,
	}
	if err := s.writePieces(ctx, file, scratch); err != nil {
		s.discard(ctx, file)
		return nil, fmt.Errorf("store the GeoIP database: %w", err)
	}
	return file, nil
}

// unpack copies the database out of a body that is plain, gzipped, or a tar archive that may be gzipped.
func unpack(to io.Writer, body io.Reader, limit int64) (int64, error) {
	unpacked, err := gunzip(body)
	if err != nil {
		return 0, unreadable(err)
	}
	limited := &io.LimitedReader{R: unpacked, N: limit + 1}
	var size int64
	database, err := untar(limited)
	if err == nil {
		size, err = io.Copy(to, database)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, limited) // gzip's checksum comes last
	}
	if limited.N == 0 {
		return 0, problem.New(problem.TooLarge, "unpacked, the file has over %d bytes, which is the limit", limit)
	}
	if _, ofDisk := errors.AsType[*fs.PathError](err); err == nil || ofDisk {
		return size, err
	}
	return 0, unreadable(err)
}

func unreadable(err error) error { return problem.New(InvalidFile, "the file cannot be read: %v", err) }

// startsWith reports whether what is to be read has a mark at an offset.
func startsWith(r *bufio.Reader, offset int, mark string) bool {
	head, _ := r.Peek(offset + len(mark)) // a short file has no such mark
	return len(head) > offset && bytes.Equal(head[offset:], []byte(mark))
}

func gunzip(body io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(body)
	if !startsWith(buffered, 0, "\x1f\x8b") {
		return buffered, nil
	}
	return gzip.NewReader(buffered)
}

func untar(body io.Reader) (io.Reader, error) {
	const magicOffset = 257
	buffered := bufio.NewReader(body)
	if !startsWith(buffered, magicOffset, "ustar") {
		return buffered, nil
	}
	for archive := tar.NewReader(buffered); ; {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the archive has no .mmdb file in it")
		}
		if err != nil {
			return nil, err
		}
		name := path.Base(member.Name)
		if member.Typeflag == tar.TypeReg && strings.HasSuffix(name, ".mmdb") && !strings.HasPrefix(name, "._") { // macOS adds those
			return archive, nil
		}
	}
}
