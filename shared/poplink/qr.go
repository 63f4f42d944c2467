package poplink

import "bytes"

// QRMark is the query parameter that a QR code adds to a short URL. It is in the query, and
// not the path, so that a PoP which does not know it still finds the link.
const QRMark = "_qr"

// ScanURL returns what a QR code for a short URL holds.
func ScanURL(shortURL string) string { return shortURL + "?" + QRMark }

// CutQRMark returns a query without the mark, and whether it had one. A query that
// changes is built in buffer, and all its other bytes stay as they were.
func CutQRMark(query []byte, buffer *[]byte) (rest []byte, marked bool) {
	if len(query) == 0 || !bytes.Contains(query, []byte(QRMark)) {
		return query, false
	}
	rest = (*buffer)[:0]
	for parameter := range bytes.SplitSeq(query, []byte("&")) {
		name, _, _ := bytes.Cut(parameter, []byte("="))
		// An app that adds parameters of its own may begin them with a second question mark.
		if added, found := bytes.CutPrefix(parameter, []byte(QRMark+"?")); found {
			marked = true
			parameter = added
		} else if string(name) == QRMark {
			marked = true
			continue
		}
		rest = append(append(rest, parameter...), '&')
	}
	*buffer = rest
	return bytes.TrimSuffix(rest, []byte("&")), marked
}
