package server

import (
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/edge/internal/express"
)

// Limits on an HTTP/2 or HTTP/3 connection. A browser asks for a link or two at a time.
const (
	maxStreams = 32
	maxFrame   = 16 << 10
	maxUnread  = 64 << 10
)

func newHTTP2Server(h *Handler) *http.Server {
	return &http.Server{
		Handler:                      newAdapter(h),
		MaxHeaderBytes:               maxHeaders,
		ReadTimeout:                  readTimeout,
		WriteTimeout:                 readTimeout + writeTimeout, // it runs while the control plane is asked
		IdleTimeout:                  idleTimeout,
		DisableGeneralOptionsHandler: true,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreams, MaxReadFrameSize: maxFrame, WriteByteTimeout: writeTimeout,
			MaxReceiveBufferPerConnection: maxUnread, MaxReceiveBufferPerStream: maxUnread,
		},
	}
}

// adapter puts net/http's requests in the form that the handler takes.
type adapter struct {
	handler  *Handler
	messages sync.Pool
}

func newAdapter(h *Handler) *adapter {
	return &adapter{handler: h, messages: sync.Pool{New: func() any { return new(message) }}}
}

type message struct {
	request  fasthttp.Request
	response fasthttp.Response
}

func (a *adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m := a.messages.Get().(*message)
	defer a.messages.Put(m)
	if status := m.read(r); status != http.StatusOK {
		http.Error(w, http.StatusText(status), status)
		return
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // which the server made from an IP address
	e := express.Exchange{Request: &m.request, Response: &m.response, Peer: peer.Addr().Unmap().WithZone(""), Time: time.Now(), Secure: true}
	if !a.handler.Try(&e) {
		a.handler.Answer(&e)
	}
	if r.ProtoMajor == 3 {
		m.response.Header.ResetConnectionClose() // HTTP/2's server turns the header into a GOAWAY, and HTTP/3 forbids it
	}
	m.write(w)
}

// read takes the target as it was sent, not net/http's decoded one.
func (m *message) read(r *http.Request) (status int) {
	m.request.Reset()
	m.response.Reset()
	m.response.Header.SetNoDefaultContentType(true)
	header := &m.request.Header
	size := len(r.RequestURI)
	header.SetMethod(r.Method)
	header.SetRequestURI(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(": \r\n") + len(value)
			header.Add(name, value)
		}
	}
	header.SetHost(r.Host)
	switch {
	case !express.ValidHost(header.Host()):
		return http.StatusBadRequest
	case size > maxHeaders: // net/http allows a little more than it is told
		return http.StatusRequestHeaderFieldsTooLarge
	case r.ContentLength == 0:
		return http.StatusOK
	default:
		return readBody(&m.request, r.Body, r.ContentLength)
	}
}

func (m *message) write(w http.ResponseWriter) {
	header := w.Header()
	body := m.response.Body()
	for name, value := range m.response.Header.All() {
		header.Add(string(name), string(value))
	}
	header.Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(m.response.StatusCode())
	_, _ = w.Write(body) // the visitor has gone
}
