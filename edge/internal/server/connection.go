package server

import "github.com/edgehop/edgehop/edge/internal/express"

// CloseAfterAnswers has no connection kept after its next request, which readies the PoP for a restart.
func (h *Handler) CloseAfterAnswers() { h.closing.Store(true) }

// adviseOnConnection says what a visitor is to do for their next request.
func (h *Handler) adviseOnConnection(e *express.Exchange) {
	if h.closing.Load() {
		e.Request.SetConnectionClose() // which the event loops go by
		e.Response.SetConnectionClose()
	}
	if header := h.altSvcHeader(e); header.Name != "" {
		e.Response.Header.SetBytesV(header.Name, header.Value)
	}
}

// altSvcHeader is empty unless HTTP/3 is to be announced. Browsers heed it only over TLS.
func (h *Handler) altSvcHeader(e *express.Exchange) express.Header {
	if !e.Secure || h.altSvc == nil {
		return express.Header{}
	}
	return express.Header{Name: "Alt-Svc", Value: h.altSvc}
}
