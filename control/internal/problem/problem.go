package problem

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"
)

// Kind is stable: programs switch on it.
type Kind string

// The kinds of refusal.
const (
	InvalidRequest      Kind = "invalid-request"
	InvalidDestination  Kind = "invalid-destination"
	InvalidAlias        Kind = "invalid-alias"
	AliasTaken          Kind = "alias-taken"
	ExternalIDTaken     Kind = "external-id-taken"
	PreconditionFailed  Kind = "precondition-failed"
	NotFound            Kind = "not-found"
	LinkDead            Kind = "link-dead"
	IdempotencyMismatch Kind = "idempotency-mismatch"
	NameTaken           Kind = "name-taken"
	UnsafeDestination   Kind = "unsafe-destination"
	InvalidList         Kind = "invalid-list"
	InvalidRule         Kind = "invalid-rule"
	InvalidModule       Kind = "invalid-module"
	InvalidDomain       Kind = "invalid-domain"
	UnknownDomain       Kind = "unknown-domain"
	InUse               Kind = "in-use"
	OutdatedPoP         Kind = "outdated-pop"
	TooLarge            Kind = "too-large"
	Forbidden           Kind = "forbidden"
	RateLimited         Kind = "rate-limited"
)

// Error is a refusal. Detail names the cause, for a person.
type Error struct {
	Kind   Kind   `cbor:"1,keyasint"`
	Detail string `cbor:"2,keyasint"`
	// Field, if not empty, is the part of the request that is at fault, as the API names it: "longUrl", or "rules[2]".
	Field string `cbor:"3,keyasint,omitempty"`
}

// New returns a refusal.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Detail }

// In returns the refusal with its field, unless it has one. It may be called on nil.
func (e *Error) In(field string) *Error {
	if e == nil || e.Field != "" {
		return e
	}
	return &Error{Kind: e.Kind, Detail: e.Detail, Field: field}
}

// InField is In for an error that may not be a refusal, and is then returned as it is.
func InField(field string, err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.In(field)
	}
	return err
}

// FieldOf returns the field of a refusal, and "" for any other error.
func FieldOf(err error) string {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Field
	}
	return ""
}

// KindOf returns the kind of a refusal, and "" for any other error.
func KindOf(err error) Kind {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Kind
	}
	return ""
}

// CheckLine refuses text that is not one line of up to limit characters. what names it, as in "a title".
func CheckLine(what, text string, limit int) *Error {
	if utf8.RuneCountInString(text) > limit || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return New(InvalidRequest, "%s is one line of text, of up to %d characters", what, limit)
	}
	return nil
}

// Outdated is the kind of a request that was made in view of a state which has since changed.
const Outdated Kind = "outdated"

// TooBroad is the kind of a report that would read too much.
const TooBroad Kind = "too-broad"

// Unavailable is the kind of a request that may work if it is made again shortly.
const Unavailable Kind = "unavailable"

// DiskFull is the kind of ErrDiskFull.
const DiskFull Kind = "disk-full"

// ErrDiskFull refuses a write for which the data folder has no room. It names no path, as anyone may be shown it.
var ErrDiskFull = New(DiskFull, "the server's disk is full, or has too little room for this: it will work again once the operator has freed some space")

// IsNoSpace reports whether err comes from a full disk or a used-up quota.
func IsNoSpace(err error) bool {
	return errors.Is(err, ErrDiskFull) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// As returns the refusal that err is, or nil. A file that could not be written for want of room counts as one.
func As(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	if IsNoSpace(err) {
		return ErrDiskFull
	}
	return nil
}
