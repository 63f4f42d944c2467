package server

import (
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/valyala/fasthttp"
)

// maxDiscarded bounds the body of a request that a 307 or a 308 sends on. It is read only because
// most clients take no answer until they have sent it all.
const maxDiscarded = 16 << 20

// tooLargeMark is a header that markTooLarge adds. A visitor who sends it only has their own request refused.
const tooLargeMark = "Edgehop-Too-Large"

// markTooLarge has a body that is declared over maxDiscarded refused at once. Otherwise
// fasthttp would ask for it, and wait for its first bytes, before it calls the handler.
func markTooLarge(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if header.ContentLength() > maxDiscarded {
		header.SetContentLength(0)
		header.Del("Expect")
		header.Set(tooLargeMark, "true")
	}
	return fasthttp.RequestConfig{}
}

// readBody leaves a request with at most one byte more of its body than maxBody, and discards the rest.
// length is -1 if it is not known. The status is 200, or the one to refuse the request with.
func readBody(request *fasthttp.Request, body io.Reader, length int64) (status int) {
	if length > maxDiscarded || len(request.Header.Peek(tooLargeMark)) > 0 {
		return http.StatusRequestEntityTooLarge
	}
	kept, err := io.ReadAll(io.LimitReader(body, maxBody+1))
	var discarded int64
	if err == nil && len(kept) > maxBody {
		discarded, err = io.Copy(io.Discard, io.LimitReader(body, maxDiscarded))
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	case err != nil, int64(len(kept))+discarded < length:
		return http.StatusBadRequest
	case int64(len(kept))+discarded > maxDiscarded:
		return http.StatusRequestEntityTooLarge
	default:
		request.SetBodyRaw(kept)
		return http.StatusOK
	}
}

// fitsForm reports whether readBody kept all of a request's body.
func fitsForm(request *fasthttp.Request) bool { return len(request.Body()) <= maxBody }
