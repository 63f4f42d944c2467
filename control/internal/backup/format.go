package backup

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"
)

// A file is the magic, a byte of version, and a Zstandard stream of records. A record is a
// byte of kind, four of length and a body. The first is an opening and the last a closing.
// The version goes up with any new kind of record, as no reader may pass over part of a backup.
// A new kind of document needs none.
const (
	magic   = "Edgehop backup\n"
	version = 3

	headSize = 5
	// maxBody is twice the largest module.
	maxBody = 32 << 20
	window  = 4 << 20
)

// The ways in which a file is refused.
var (
	ErrNotBackup = errors.New("the file is not an Edgehop backup")
	ErrNewer     = errors.New("the backup was made by a newer Edgehop")
	ErrTruncated = errors.New("the backup is cut short")
	ErrDamaged   = errors.New("the backup is damaged")
)

// codec gives equal values equal bytes, and takes back whatever it gave.
type codec struct {
	cbor.EncMode
	cbor.DecMode
}

func newCodec() codec {
	enc, encErr := cbor.EncOptions{Sort: cbor.SortCoreDeterministic, Time: cbor.TimeRFC3339NanoUTC, NilContainers: cbor.NilContainerAsEmpty}.EncMode()
	dec, decErr := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 20, ExtraReturnErrors: cbor.ExtraDecErrorUnknownField}.DecMode()
	if err := errors.Join(encErr, decErr); err != nil {
		panic(err) // the options are constants
	}
	return codec{enc, dec}
}

func decode[T any](c codec, _ kind[T], body []byte) (*T, error) {
	value := new(T)
	if err := c.Unmarshal(body, value); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return value, nil
}

// writer frames records.
type writer struct {
	zstd *zstd.Encoder
	sum  hash.Hash
	both io.Writer
}

func newWriter(out io.Writer) (*writer, error) {
	if _, err := out.Write(append([]byte(magic), version)); err != nil {
		return nil, err
	}
	// With no concurrency it has no goroutine, so one that is abandoned needs no Close.
	encoder, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window))
	w := &writer{zstd: encoder, sum: sha256.New()}
	w.both = io.MultiWriter(w.zstd, w.sum)
	return w, err
}

func (w *writer) write(k uint8, body []byte) error {
	if len(body) > maxBody {
		return fmt.Errorf("one of the %s has %d bytes, and a backup holds up to %d", noun(k), len(body), maxBody)
	}
	if _, err := w.both.Write(binary.BigEndian.AppendUint32([]byte{k}, uint32(len(body)))); err != nil {
		return err
	}
	_, err := w.both.Write(body)
	return err
}

func (w *writer) finish(c codec) error {
	body, err := c.Marshal(closing{Sum: [sha256.Size]byte(w.sum.Sum(nil))})
	if err == nil {
		err = w.write(uint8(closingKind), body)
	}
	if err != nil {
		return err
	}
	return w.zstd.Close()
}
