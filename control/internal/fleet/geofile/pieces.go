package geofile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

// keepUnused is how long pieces outlast their use. It is above the time that storing a file, or a backup's reading of one, takes.
const keepUnused = time.Hour

var errPiecesLost = errors.New("the store does not have the whole file: upload or refresh it again")

func pieceCount(file *store.GeoIPFile) int {
	return int((file.Size + store.PartBytes - 1) / store.PartBytes)
}

// writePieces takes a transaction for each, so that no other write waits for long.
func (s *Service) writePieces(ctx context.Context, file *store.GeoIPFile, from io.ReaderAt) error {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(store.PartBytes))
	if err != nil {
		return err
	}
	buffer := make([]byte, store.PartBytes)
	for place := range pieceCount(file) {
		n, err := from.ReadAt(buffer, int64(place)*store.PartBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		piece := store.GeoIPPiece{File: file.ID, Place: place}
		packed := encoder.EncodeAll(buffer[:n], nil)
		err = s.config.Store.Write(ctx, func(tx store.Tx) error {
			return errors.Join(store.GeoIPPieces.PutParts(tx, store.GeoIPPieces.KeyOf(piece), [][]byte{packed}), store.GeoIPPieces.Save(tx, piece))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) readPieces(ctx context.Context, file *store.GeoIPFile, to io.Writer) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(store.PartBytes), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	hash := sha256.New()
	to = io.MultiWriter(to, hash)
	var packed, plain []byte
	for place := range pieceCount(file) {
		key := store.GeoIPPieces.KeyOf(store.GeoIPPiece{File: file.ID, Place: place})
		packed = packed[:0]
		if err := store.GeoIPPieces.ReadParts(ctx, s.config.Store, key, func(part []byte) { packed = append(packed, part...) }); err != nil {
			return fmt.Errorf("read the store: %w", err)
		}
		plain, err = decoder.DecodeAll(packed, plain[:0])
		if err != nil {
			return errPiecesLost
		}
		if _, err := to.Write(plain); err != nil {
			return err
		}
	}
	if wire.Hash(hash.Sum(nil)) != file.Hash {
		return errPiecesLost
	}
	return nil
}

// discard drops the pieces of a file that has not been put to use.
func (s *Service) discard(ctx context.Context, file *store.GeoIPFile) {
	s.dropPieces(context.WithoutCancel(ctx), func(id uint64) bool { return id == file.ID })
}

// sweep drops the pieces that a replaced file, or a crash, has left.
func (s *Service) sweep(ctx context.Context, state *State) {
	before := s.config.Now().Add(-keepUnused)
	s.dropPieces(ctx, func(id uint64) bool {
		inUse := state.File != nil && id == state.File.ID
		justRetired := id == state.Retired && state.ChangedAt.After(before)
		return !inUse && !justRetired && time.UnixMicro(int64(id)).Before(before)
	})
}

// dropPieces only logs a failure, as the next sweep makes up for it.
func (s *Service) dropPieces(ctx context.Context, unwanted func(file uint64) bool) {
	pieces, err := store.GeoIPPieces.All(ctx, s.config.Store)
	for key, piece := range pieces {
		if err == nil && unwanted(piece.File) {
			err = s.config.Store.Write(ctx, func(tx store.Tx) error { return store.GeoIPPieces.Delete(tx, key) })
		}
	}
	if err != nil && ctx.Err() == nil {
		s.config.Log.Warn("cannot remove an old GeoIP database from the store; will try again", "error", err)
	}
}
