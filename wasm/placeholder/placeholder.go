// Package placeholder fills {1} to {9} and {path} in a destination with the parts of a visit's path.
// Whatever the path, the result has the destination's scheme and host.
package placeholder

import (
	"bytes"
	"errors"
)

const (
	// whole is the number of {path}. Those of the segments follow it.
	whole       = 0
	maxSegments = 9
	wholeName   = "{path}"
)

// The reasons why a destination cannot be filled.
var (
	ErrTooLong = errors.New("the filled destination is too long")
	// ErrDotSegment is for a "." or "..", which would lead out of the destination's path. No escape hides one from a browser.
	ErrDotSegment = errors.New("the filled path has a dot segment")
)

// Next finds the first placeholder in text. start is -1 if there is none.
func Next(text []byte) (start, end int) {
	for at := 0; ; at++ {
		brace := bytes.IndexByte(text[at:], '{')
		if brace < 0 {
			return -1, -1
		}
		at += brace
		rest := text[at:]
		if bytes.HasPrefix(rest, []byte(wholeName)) {
			return at, at + len(wholeName)
		}
		if len(rest) >= len("{1}") && '1' <= rest[1] && rest[1] <= '9' && rest[2] == '}' {
			return at, at + len("{1}")
		}
	}
}

// In reports whether text has a placeholder.
func In(text []byte) bool {
	start, _ := Next(text)
	return start >= 0
}

// Fixed returns the length of the part of a destination that is never filled: its scheme and its host.
// With no host, as in "tel:{1}", that is the scheme alone. If such a path has a slash it is fixed too,
// since "app:/{1}/x" would gain a host from an empty part.
func Fixed(destination []byte) int {
	afterScheme := bytes.IndexByte(destination, ':') + 1
	rest := destination[afterScheme:]
	if bytes.HasPrefix(rest, []byte("//")) {
		return afterScheme + len("//") + lengthBefore(rest[len("//"):], "/?#")
	}
	path := rest[:lengthBefore(rest, "?#")]
	if bytes.IndexByte(path, '/') >= 0 {
		return afterScheme + len(path)
	}
	return afterScheme
}

func lengthBefore(text []byte, delimiters string) int {
	if end := bytes.IndexAny(text, delimiters); end >= 0 {
		return end
	}
	return len(text)
}

// Fill appends a destination to out, with its placeholders filled. path is what followed the link's code, as
// it was sent, with or without its first slash. A segment that it lacks is empty. limit bounds the result's length.
func Fill(out, destination, path []byte, limit int) ([]byte, error) {
	fixed := Fixed(destination)
	pathEnd := fixed + lengthBefore(destination[fixed:], "?#")
	queryEnd := pathEnd + lengthBefore(destination[pathEnd:], "#")
	keptInPath := keptInOpaquePath
	if bytes.HasPrefix(destination[fixed:], []byte("/")) {
		keptInPath = keptInHierarchicalPath
	}
	f := filler{limit: len(out) + limit}
	f.split(bytes.TrimPrefix(path, []byte("/")))

	out = append(out, destination[:fixed]...)
	ownPath := destination[fixed:pathEnd]
	first, _ := Next(ownPath)
	firstFilledSegment := len(out) + bytes.LastIndexByte(ownPath[:max(first, 0)], '/') + 1
	out = f.fill(out, ownPath, keptInPath)
	if first >= 0 && len(out) <= f.limit && hasDotSegment(out[firstFilledSegment:]) {
		return out, ErrDotSegment
	}
	out = f.fill(out, destination[pathEnd:queryEnd], keptInQuery)
	out = f.fill(out, destination[queryEnd:], keptInFragment)
	if len(out) > f.limit {
		return out, ErrTooLong
	}
	return out, nil
}

type filler struct {
	// values are by the placeholder's number.
	values [1 + maxSegments][]byte
	limit  int
}

func (f *filler) split(path []byte) {
	f.values[whole] = path
	for n := 1; n <= maxSegments; n++ {
		f.values[n], path, _ = bytes.Cut(path, []byte("/"))
	}
}

// fill stops once out is over the limit.
func (f *filler) fill(out, text []byte, kept string) []byte {
	for len(out) <= f.limit {
		start, end := Next(text)
		if start < 0 {
			return append(out, text...)
		}
		number := whole
		if end-start != len(wholeName) {
			number = int(text[start+1] - '0')
		}
		out = append(out, text[:start]...)
		out = appendEscaped(out, f.values[number], kept)
		text = text[end:]
	}
	return out
}
