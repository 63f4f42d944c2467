package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
)

const pieceBytes = 1 << 20

// piece is the next part of one of the archive's files.
type piece struct {
	Name string `cbor:"1,keyasint"`
	Data []byte `cbor:"2,keyasint"`
	// Sum is in a file's last piece alone, and is the SHA-256 of the whole file. The archive may be in use, so
	// a damaged file must be found before it is put there, and not at the end of the backup.
	Sum []byte `cbor:"3,keyasint,omitempty"`
	// Clicks is also in the last piece alone, and counts those of the whole file.
	Clicks int64 `cbor:"4,keyasint,omitempty"`
}

func (s *scan) archiveFiles(ctx context.Context) error {
	if s.archive == nil {
		return nil
	}
	buffer := make([]byte, pieceBytes)
	return s.archive.Export(ctx, func(name string, clicks int64, content io.Reader) error {
		sum := sha256.New()
		for {
			n, err := io.ReadFull(content, buffer)
			sum.Write(buffer[:n])
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return put(s, pieceKind, piece{Name: name, Data: buffer[:n], Sum: sum.Sum(nil), Clicks: clicks})
			}
			if err != nil {
				return err
			}
			if err := put(s, pieceKind, piece{Name: name, Data: buffer}); err != nil {
				return err
			}
		}
	})
}

// archiveLoader adds files to an archive, and replaces none.
type archiveLoader struct {
	files objects.Store
	// had is what the archive held when the first piece came, sorted.
	had    []string
	listed bool
	// These are of the file in hand.
	scratch *os.File
	sum     hash.Hash
}

func (l *archiveLoader) take(ctx context.Context, p *piece) (err error) {
	if !archive.IsName(p.Name) {
		return fmt.Errorf("%w: %.100q is no name of a file of the archive", ErrDamaged, p.Name)
	}
	if !l.listed {
		l.had, err = l.files.List(ctx, "", "~")
		if err != nil {
			return err
		}
		slices.Sort(l.had)
		l.listed = true
	}
	if _, found := slices.BinarySearch(l.had, p.Name); found {
		return nil
	}
	if l.scratch == nil {
		l.scratch, err = l.files.Create()
		if err != nil {
			return err
		}
		l.sum = sha256.New()
	}
	if _, err := io.MultiWriter(l.scratch, l.sum).Write(p.Data); err != nil || len(p.Sum) == 0 {
		return err
	}
	if !bytes.Equal(p.Sum, l.sum.Sum(nil)) {
		return fmt.Errorf("%w: the checksum of %s does not match", ErrDamaged, p.Name)
	}
	scratch := l.scratch
	l.scratch = nil
	return l.files.Put(ctx, p.Name, scratch)
}

// close removes the file in hand, if a failure has left one.
func (l *archiveLoader) close() {
	if l.scratch != nil {
		objects.Discard(l.scratch)
	}
}
