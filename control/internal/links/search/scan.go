package search

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// eachLine calls take with the number of each line that matches. It leaps from one
// place of the first term to the next. A term that a whole block lacks goes first from then on.
func (t Terms) eachLine(text []byte, take func(line int)) {
	words := t.all
	for i, term := range words {
		if index(text, term) < 0 {
			words[0], words[i] = words[i], words[0]
			return
		}
	}
	for line := 0; ; line++ {
		at := index(text, words[0])
		if at < 0 {
			return
		}
		start := bytes.LastIndexByte(text[:at], lineEnd) + 1
		end := at + bytes.IndexByte(text[at:], lineEnd)
		line += bytes.Count(text[:start], []byte{lineEnd})
		if words[1:].allIn(text[start:end]) && t.owns(text[start:end]) {
			take(line)
		}
		text = text[end+1:]
	}
}

// index is bytes.Index, which slows to a byte a step when a term starts with a common one, as
// any letter or digit is in URLs. This tries eight places a step, by the term's first and last bytes.
func index(text, term []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if len(term) < 2 || len(text) < len(term) {
		return bytes.Index(text, term)
	}
	first := ones * uint64(term[0])
	last := ones * uint64(term[len(term)-1])
	ends := text[len(term)-1:]
	at := 0
	for starts := text[:len(ends)]; at <= len(ends)-8; at += 8 {
		differ := (binary.LittleEndian.Uint64(starts[at:at+8:at+8]) ^ first) | (binary.LittleEndian.Uint64(ends[at:at+8:at+8]) ^ last)
		// Each zero byte is marked, and now and then the byte after one.
		for marks := (differ - ones) &^ differ & highs; marks != 0; marks &= marks - 1 {
			if place := at + bits.TrailingZeros64(marks)/8; bytes.HasPrefix(text[place:], term) {
				return place
			}
		}
	}
	if place := bytes.Index(text[at:], term); place >= 0 {
		return at + place
	}
	return -1
}
