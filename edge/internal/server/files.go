package server

import (
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

// robots is for a domain with no robots.txt of its own. It lets crawlers follow links, so that a destination gets the credit for them.
const robots = "User-agent: *\nAllow: /\n"

// serveFile answers with one of the domain's files, and reports whether the path is that of one.
func (h *Handler) serveFile(response *fasthttp.Response, host, path []byte) bool {
	if !poplink.Reserved(path) {
		return false
	}
	for _, name := range wire.DomainFileNames() {
		if string(path) == name.Path() {
			h.sendFile(response, host, name)
			return true
		}
	}
	return false
}

func (h *Handler) sendFile(response *fasthttp.Response, host []byte, name wire.DomainFileName) {
	switch file, known := h.config.Domains.File(host, name); {
	case !known:
		h.refuse(response, host, http.StatusServiceUnavailable, 0)
	case file != nil:
		response.Header.SetContentType(file.MediaType)
		response.Header.Set("Cache-Control", "public, max-age=300")
		// Whatever a file holds, as an SVG may, it runs no script and loads nothing.
		response.Header.Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:")
		response.Header.Set("X-Content-Type-Options", "nosniff")
		response.SetBodyRaw(file.Data)
		h.finish(&response.Header, http.StatusOK, false)
	case name == wire.RobotsTxt:
		response.Header.SetContentType("text/plain; charset=utf-8")
		response.SetBodyString(robots)
	default:
		h.refuse(response, host, http.StatusNotFound, 0)
	}
}
