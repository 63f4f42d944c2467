package server

import (
	"net/http"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/edge/internal/express"
)

// BenchmarkTheHandlerOnAPlainLink leaves out the socket and the sandbox.
func BenchmarkTheHandlerOnAPlainLink(b *testing.B) {
	h := newTestHandler(b)
	e := &express.Exchange{Request: new(fasthttp.Request), Response: new(fasthttp.Response), Time: time.Now()}
	e.Request.Header.SetHost("go.example")
	e.Request.Header.SetRequestURI("/a")
	b.ReportAllocs()
	for b.Loop() {
		if !h.Try(e) || e.Response.StatusCode() != http.StatusFound {
			b.Fatal("the link did not redirect")
		}
	}
}
