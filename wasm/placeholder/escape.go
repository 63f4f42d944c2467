package placeholder

import (
	"bytes"
	"strings"
)

// The punctuation that a value keeps in each part of a URL, beside "-._~". All else is percent-encoded.
const (
	// keptInHierarchicalPath lacks ";", at which some servers end a segment.
	keptInHierarchicalPath = "/!$&'()*+,=:@"
	keptInOpaquePath       = "+"
	keptInQuery            = ""
	keptInFragment         = "/"
)

// appendEscaped leaves the visitor's own escapes as they are, so that "%2F" never becomes a slash.
func appendEscaped(out, value []byte, kept string) []byte {
	const hex = "0123456789ABCDEF"
	for i, c := range value {
		beginsEscape := c == '%' && i+2 < len(value) && isHex(value[i+1]) && isHex(value[i+2])
		if isUnreserved(c) || beginsEscape || strings.IndexByte(kept, c) >= 0 {
			out = append(out, c)
		} else {
			out = append(out, '%', hex[c>>4], hex[c&15])
		}
	}
	return out
}

func isUnreserved(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' }

// hasDotSegment reads a path as a server would that decodes it first, and takes a backslash for a slash.
func hasDotSegment(path []byte) bool {
	dots := 0
	onlyDots := true
	for len(path) > 0 {
		c, size := firstDecoded(path)
		path = path[size:]
		switch c {
		case '/', '\\':
			if onlyDots && (dots == 1 || dots == 2) {
				return true
			}
			dots = 0
			onlyDots = true
		case '.':
			dots++
		default:
			onlyDots = false
		}
	}
	return onlyDots && (dots == 1 || dots == 2)
}

// firstDecoded decodes only the escapes that can make or end a dot segment.
func firstDecoded(path []byte) (c byte, size int) {
	const escapeSize = len("%2e")
	if path[0] != '%' || len(path) < escapeSize {
		return path[0], 1
	}
	switch escape := path[:escapeSize]; {
	case bytes.EqualFold(escape, []byte("%2e")):
		return '.', escapeSize
	case bytes.EqualFold(escape, []byte("%2f")), bytes.EqualFold(escape, []byte("%5c")):
		return '/', escapeSize
	default:
		return '%', 1
	}
}
