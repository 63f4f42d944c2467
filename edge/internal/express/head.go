package express

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/valyala/fasthttp"
)

// Header is a line of a response. One with no name is left out.
type Header struct {
	Name  string
	Value []byte
}

func (h Header) breaksLine() bool {
	return bytes.IndexByte(h.Value, '\n') >= 0 || bytes.IndexByte(h.Value, '\r') >= 0
}

// AnswerWithNoBody is the whole answer, in place of anything in Response. It sends
// what fasthttp would, but on the loops it spares the building of a Response.
func (e *Exchange) AnswerWithNoBody(status int, headers ...Header) {
	if e.head == nil || slices.ContainsFunc(headers, Header.breaksLine) {
		e.Response.SetStatusCode(status)
		for _, h := range headers {
			if h.Name != "" {
				e.Response.Header.SetBytesV(h.Name, h.Value)
			}
		}
		return
	}
	h := e.head
	if status != h.status || e.Time.Unix() != h.second {
		h.status = status
		h.second = e.Time.Unix()
		h.start = strconv.AppendInt(append(h.start[:0], "HTTP/1.1 "...), int64(status), 10)
		h.start = append(append(h.start, ' '), fasthttp.StatusMessage(status)...)
		h.start = append(fasthttp.AppendHTTPDate(append(h.start, "\r\nDate: "...), e.Time), "\r\nContent-Length: 0\r\n"...)
	}
	h.text = append(h.text[:0], h.start...)
	for i := range headers {
		if headers[i].Name == "" {
			continue
		}
		h.text = append(h.text, headers[i].Name...)
		h.text = append(h.text, ": "...)
		h.text = append(h.text, headers[i].Value...)
		h.text = append(h.text, "\r\n"...)
	}
}

// head is a response that is written out already, but for its end.
type head struct {
	text []byte
	// start is the lines that are the same for one status within one second.
	start  []byte
	status int
	second int64
}

func (h *head) end(last bool) []byte {
	if last {
		h.text = append(h.text, "Connection: close\r\n"...)
	}
	h.text = append(h.text, "\r\n"...)
	return h.text
}
