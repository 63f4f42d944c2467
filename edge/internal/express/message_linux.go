package express

import (
	"bufio"
	"bytes"
	"sync"

	"github.com/valyala/fasthttp"
)

// maxRequest is the most that a loop reads. Browsers send a fraction of it.
const maxRequest = 4 << 10

// message is the memory that one exchange needs.
type message struct {
	Exchange
	request  fasthttp.Request
	response fasthttp.Response

	trimmed []byte
	in      bytes.Reader
	reader  *bufio.Reader
	out     *bytes.Buffer
	writer  *bufio.Writer
}

var messages = sync.Pool{New: func() any {
	m := &message{reader: bufio.NewReaderSize(nil, maxRequest), writer: bufio.NewWriterSize(nil, 1<<10), out: new(bytes.Buffer)}
	m.Request = &m.request
	m.Response = &m.response
	m.head = new(head)
	return m
}}

func newMessage() *message { return messages.Get().(*message) }

// unfinished reports whether data may yet become a request of the usual kind.
func unfinished(data []byte) bool {
	return !bytes.HasSuffix(data, []byte("\n\r\n")) && len(data) < maxRequest && bytes.HasPrefix(data, []byte("GET /")) &&
		!bytes.Contains(data, []byte("\n\r\n")) && !bytes.Contains(data, []byte("\n\n"))
}

// parse reports whether data is exactly one request of the usual kind. Errors are
// left for the ordinary server to meet again, and answer.
func (m *message) parse(data []byte) bool {
	if len(data) >= maxRequest { // more may be waiting where the kernel does not see it
		return false
	}
	m.trimmed = withoutUnreadHeaders(m.trimmed[:0], data)
	return m.parseWhole(m.trimmed)
}

func (m *message) parseWhole(data []byte) bool {
	m.request.Reset()
	m.in.Reset(data)
	m.reader.Reset(&m.in)
	h := &m.request.Header
	h.DisableNormalizing()
	if h.Read(m.reader) != nil || m.reader.Buffered() > 0 {
		return false
	}
	const noBody = -2 // as fasthttp gives it
	return (h.IsGet() || h.IsHead()) && h.IsHTTP11() && h.ContentLength() == noBody && h.RequestURI()[0] == '/' && WellFormed(h)
}

// begin readies the response for a handler.
func (m *message) begin() *Exchange {
	m.head.text = m.head.text[:0]
	m.response.Reset()
	m.response.Header.SetNoDefaultContentType(true)
	return &m.Exchange
}

// finish appends the response to out, and reports whether it is the connection's last.
func (m *message) finish(out *bytes.Buffer, stopping bool) (last bool) {
	last = stopping || m.request.Header.ConnectionClose()
	if len(m.head.text) > 0 {
		out.Write(m.head.end(last))
		return last
	}
	if last {
		m.response.SetConnectionClose()
	}
	m.response.SkipBody = m.request.Header.IsHead()
	m.writer.Reset(out)
	_ = m.response.Write(m.writer)
	_ = m.writer.Flush() // writing to memory cannot fail
	return last
}
