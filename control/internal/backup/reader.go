package backup

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/edgehop/edgehop/control/internal/store"
)

// Reader is a backup that has been read as far as its opening.
type Reader struct {
	codec
	opening opening
	source  *source
	zstd    *zstd.Decoder
	sum     hash.Hash
	body    bytes.Buffer
}

// source remembers its own failure, to tell that from damage.
type source struct {
	io.Reader
	failure error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

// NewReader refuses what does not begin as a backup that this release can read.
func NewReader(in io.Reader) (_ *Reader, err error) {
	r := &Reader{codec: newCodec(), source: &source{Reader: in}, sum: sha256.New()}
	buffered := bufio.NewReaderSize(r.source, 256<<10)
	start := make([]byte, len(magic)+1)
	switch n, err := io.ReadFull(buffered, start); {
	case r.source.failure == nil && n == 0:
		return nil, fmt.Errorf("%w: it is empty", ErrNotBackup)
	case !bytes.HasPrefix([]byte(magic), start[:min(n, len(magic))]):
		return nil, ErrNotBackup
	case err != nil:
		return nil, r.explain(err)
	case start[len(magic)] > version:
		return nil, fmt.Errorf("%w (format %d, this one reads %d): upgrade", ErrNewer, start[len(magic)], version)
	case start[len(magic)] == 0:
		return nil, fmt.Errorf("%w: it has no version", ErrDamaged)
	}
	// As for the writer, no goroutine and so no Close.
	if r.zstd, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window)); err != nil {
		return nil, err
	}
	k, body, err := r.next()
	if err != nil {
		return nil, err
	}
	if k != uint8(openingKind) {
		return nil, fmt.Errorf("%w: it lacks its first record", ErrDamaged)
	}
	o, err := decode(r.codec, openingKind, body)
	if err != nil {
		return nil, err
	}
	r.opening = *o
	return r, nil
}

func (r *Reader) explain(err error) error {
	switch {
	case r.source.failure != nil:
		return fmt.Errorf("stopped before the end of the backup: %w", r.source.failure)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrTruncated
	default:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
}

// next returns a body that lasts until the next call.
func (r *Reader) next() (k uint8, body []byte, err error) {
	var head [headSize]byte
	if _, err := io.ReadFull(r.zstd, head[:]); err != nil {
		return 0, nil, r.explain(err)
	}
	k = head[0]
	size := binary.BigEndian.Uint32(head[1:])
	if k == 0 || k >= kinds || size > maxBody {
		return 0, nil, fmt.Errorf("%w: a record claims to be of kind %d, with %d bytes", ErrDamaged, k, size)
	}
	r.body.Reset()
	if _, err := io.CopyN(&r.body, r.zstd, int64(size)); err != nil {
		return 0, nil, r.explain(err)
	}
	if k != uint8(closingKind) {
		r.sum.Write(head[:])
		r.sum.Write(r.body.Bytes())
	}
	return k, r.body.Bytes(), nil
}

// each passes on the records before the closing. They are known to be sound only once it has returned nil.
func (r *Reader) each(t *tally, take func(k uint8, body []byte) error) error {
	for {
		k, body, err := r.next()
		switch {
		case err != nil:
			return err
		case k == uint8(openingKind):
			return fmt.Errorf("%w: it begins twice", ErrDamaged)
		case k == uint8(closingKind):
			return r.end(t, body)
		}
		if err := take(k, body); err != nil {
			return err
		}
		t.count(k)
		if k == uint8(documentKind) {
			t.countDocument(r.codec, body)
		}
		if k == uint8(pieceKind) {
			t.countClicks(r.codec, body)
		}
	}
}

func (r *Reader) end(t *tally, body []byte) error {
	c, err := decode(r.codec, closingKind, body)
	switch {
	case err != nil:
		return err
	case !bytes.Equal(c.Sum[:], r.sum.Sum(nil)):
		return fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	case t.counts[secretsKind]+t.documents[store.OwnSecrets.Kind] != 1 || t.counts[counterKind] != 1:
		return fmt.Errorf("%w: it lacks the installation's keys or its counter", ErrDamaged)
	}
	switch n, err := io.CopyN(io.Discard, r.zstd, 1); {
	case n > 0:
		return fmt.Errorf("%w: it goes on after its end", ErrDamaged)
	case !errors.Is(err, io.EOF):
		return r.explain(err)
	}
	return nil
}

// Check reads a backup to its end, and describes it if it is whole. watch may be nil.
func Check(ctx context.Context, in io.Reader, watch Watcher) (*Summary, error) {
	r, err := NewReader(in)
	if err != nil {
		return nil, err
	}
	t := &tally{stage: Reading, watch: watch}
	if err := r.each(t, func(uint8, []byte) error { return ctx.Err() }); err != nil {
		return nil, err
	}
	return t.summary(r.opening), nil
}
