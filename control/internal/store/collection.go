package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/edgehop/edgehop/control/internal/links/link"
)

// PartBytes is about the most that one part should have.
const PartBytes = 1 << 20

// The options are fixed and valid, so there is no error.
var (
	encoder, _ = cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.EncMode()
	decoder, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
)

// Collection is the documents of one kind, each a T in CBOR. The kind is stored, and so are T's CBOR
// keys or, where it has none, the names of its fields. Its time fields are kept to the millisecond.
type Collection[T any] struct {
	Kind string
	// KeyOf gives Save a value's key. Without it that is empty, for a collection of one value.
	KeyOf func(T) string
	// Order, if not nil, sorts a List. Ties go by key.
	Order func(a, b T) int
}

// NumberKey is the key of something that has a number, such as a link or an account.
func NumberKey[N ~int64 | ~uint64](n N) string { return strconv.FormatUint(uint64(n), 10) }

// source reads documents, within a transaction or not.
type source func(Selection, func(Document) error) error

func committed(ctx context.Context, from Documents) source {
	return func(s Selection, take func(Document) error) error { return from.EachDocument(ctx, s, take) }
}

// Read returns a committed value, or ErrNotFound.
func (c Collection[T]) Read(ctx context.Context, from Documents, key string) (*T, error) {
	return c.one(committed(ctx, from), key)
}

// Get is Read within a transaction.
func (c Collection[T]) Get(tx DocumentTx, key string) (*T, error) { return c.one(tx.EachDocument, key) }

// All returns every committed value, by its key.
func (c Collection[T]) All(ctx context.Context, from Documents) (map[string]T, error) {
	return c.byKey(committed(ctx, from), nil)
}

// Some is All for those of some keys that exist.
func (c Collection[T]) Some(ctx context.Context, from Documents, keys []string) (map[string]T, error) {
	if len(keys) == 0 {
		return map[string]T{}, nil
	}
	return c.byKey(committed(ctx, from), keys)
}

// List returns every committed value, in order.
func (c Collection[T]) List(ctx context.Context, from Documents) ([]T, error) {
	return c.list(committed(ctx, from), "")
}

// First returns up to limit committed values, by the order of their keys. The prefix is as in a Selection.
func (c Collection[T]) First(ctx context.Context, from Documents, prefix string, limit int) ([]T, error) {
	var values []T
	err := from.EachDocument(ctx, Selection{Kind: c.Kind, Prefix: prefix, Limit: limit}, func(d Document) error {
		value, err := c.Decode(d)
		values = append(values, value)
		return err
	})
	return values, err
}

// ListIn is List within a transaction.
func (c Collection[T]) ListIn(tx DocumentTx) ([]T, error) { return c.list(tx.EachDocument, "") }

// Put adds or replaces a value.
func (c Collection[T]) Put(tx DocumentTx, key string, value T) error {
	roundTimes(reflect.ValueOf(&value).Elem())
	body, err := encoder.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode the %s %q: %w", c.Kind, key, err)
	}
	return tx.PutDocument(Document{Kind: c.Kind, Key: key, Body: body})
}

// Save is Put under the value's own key.
func (c Collection[T]) Save(tx DocumentTx, value T) error {
	if c.KeyOf == nil {
		return c.Put(tx, "", value)
	}
	return c.Put(tx, c.KeyOf(value), value)
}

// Delete removes a value with its parts, and does nothing if there is none.
func (c Collection[T]) Delete(tx DocumentTx, key string) error {
	if strings.HasPrefix(c.Kind, Large) {
		if err := c.PutParts(tx, key, nil); err != nil {
			return err
		}
	}
	return tx.DeleteDocuments(c.Kind, key)
}

// Keep returns the collection's only value, storing fresh if it has none yet.
func (c Collection[T]) Keep(ctx context.Context, db Keeper, fresh T) (T, error) {
	stored, err := c.Read(ctx, db, "")
	if errors.Is(err, ErrNotFound) {
		err = db.Write(ctx, func(tx Tx) (err error) {
			stored, err = c.Get(tx, "")
			if !errors.Is(err, ErrNotFound) {
				return err
			}
			stored = &fresh
			return c.Put(tx, "", fresh)
		})
	}
	if err != nil {
		return *new(T), err
	}
	return *stored, nil
}

// PutParts replaces the parts of a Large value, whose key must be short. The value
// must change whenever they do, as that is how a backup knows to read them again.
func (c Collection[T]) PutParts(tx DocumentTx, key string, parts [][]byte) error {
	prefix := PartPrefix(c.Kind, key)
	keyAt := func(place int) string { return fmt.Sprintf("%s%08d", prefix, place) }
	had, err := tx.CountDocuments(PartKind, prefix)
	if err != nil {
		return err
	}
	for place, part := range parts {
		if err := tx.PutDocument(Document{Kind: PartKind, Key: keyAt(place), Body: part}); err != nil {
			return err
		}
	}
	var surplus []string
	for place := len(parts); place < had; place++ {
		surplus = append(surplus, keyAt(place))
	}
	return tx.DeleteDocuments(PartKind, surplus...)
}

// ReadParts calls take for each of a value's parts, in order.
func (c Collection[T]) ReadParts(ctx context.Context, from Documents, key string, take func(part []byte)) error {
	return from.EachDocument(ctx, Selection{Kind: PartKind, Prefix: PartPrefix(c.Kind, key)}, func(d Document) error {
		take(d.Body)
		return nil
	})
}

// Decode returns the value in one of the collection's documents.
func (c Collection[T]) Decode(d Document) (T, error) {
	var value T
	if err := decoder.Unmarshal(d.Body, &value); err != nil {
		return value, fmt.Errorf("decode the %s %q: %w", c.Kind, d.Key, err)
	}
	return value, nil
}

func (c Collection[T]) one(read source, key string) (*T, error) {
	values, err := c.byKey(read, []string{key})
	if err != nil {
		return nil, err
	}
	value, found := values[key]
	if !found {
		return nil, ErrNotFound
	}
	return &value, nil
}

func (c Collection[T]) byKey(read source, keys []string) (map[string]T, error) {
	values := map[string]T{}
	err := read(Selection{Kind: c.Kind, Keys: keys}, func(d Document) (err error) {
		values[d.Key], err = c.Decode(d)
		return err
	})
	return values, err
}

func (c Collection[T]) list(read source, prefix string) ([]T, error) {
	var values []T
	err := read(Selection{Kind: c.Kind, Prefix: prefix}, func(d Document) error {
		value, err := c.Decode(d)
		values = append(values, value)
		return err
	})
	if err != nil {
		return nil, err
	}
	if c.Order != nil {
		slices.SortStableFunc(values, c.Order)
	}
	return values, nil
}

// roundTimes rounds a time, or those among a struct's exported fields.
func roundTimes(v reflect.Value) {
	if v.Kind() != reflect.Struct || !v.CanSet() {
		return
	}
	if t, isTime := reflect.TypeAssert[*time.Time](v.Addr()); isTime {
		*t = link.Rounded(*t)
		return
	}
	for i := range v.NumField() {
		roundTimes(v.Field(i))
	}
}
