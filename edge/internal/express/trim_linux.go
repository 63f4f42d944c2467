package express

import (
	"bytes"
	"encoding/binary"
)

// withoutUnreadHeaders appends a request to out, less the lines that every browser sends and no handler reads.
// They are most of a click's bytes, and parsing them was a twentieth of its CPU. A line that is in any way
// unusual is kept, so that the parser accepts and refuses the same requests.
func withoutUnreadHeaders(out, request []byte) []byte {
	if !bytes.HasPrefix(request, []byte("GET /")) {
		return append(out, request...)
	}
	kept := 0 // where the lines begin that have yet to be appended
	for at := bytes.IndexByte(request, '\n') + 1; at > 0 && at < len(request); {
		end := at + bytes.IndexByte(request[at:], '\n') + 1
		if end-at <= len("\r\n") || end == len(request) { // the head ends here, or is unfinished
			break
		}
		folded := request[end] == ' ' || request[end] == '\t'
		if !folded && request[at-2] == '\r' && isUnread(request[at:end]) {
			out = append(out, request[kept:at]...)
			kept = end
		}
		at = end
	}
	return append(out, request[kept:]...)
}

func isUnread(line []byte) bool {
	colon := bytes.IndexByte(line, ':')
	if colon < 0 || line[len(line)-2] != '\r' {
		return false
	}
	switch string(line[:colon]) {
	case "Accept", "Accept-Encoding", "Priority", "Upgrade-Insecure-Requests", "sec-ch-ua", "sec-ch-ua-mobile", "sec-ch-ua-platform",
		"Sec-Fetch-Dest", "Sec-Fetch-Mode", "Sec-Fetch-Site", "Sec-Fetch-User":
		return isPrintable(line[colon : len(line)-2])
	default:
		return false
	}
}

// isPrintable reports whether text is all ASCII from the space to the tilde. It judges eight bytes at a time.
func isPrintable(text []byte) bool {
	const each = 0x0101010101010101
	for ; len(text) >= 8; text = text[8:] {
		// A byte below the space borrows, and one above the tilde has or gains its high bit.
		word := binary.LittleEndian.Uint64(text)
		if ((word-each*' ')|(word+each)|word)&(each*0x80) != 0 {
			return false
		}
	}
	for _, c := range text {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}
