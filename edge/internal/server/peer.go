package server

import "github.com/valyala/fasthttp"

// answerPeer reports whether a request was a peer's question. That is no visit, so it is neither limited nor counted.
func (h *Handler) answerPeer(response *fasthttp.Response, path []byte) bool {
	if len(path) == 0 || path[0] != '.' || h.config.PeerReply == nil {
		return false
	}
	reply := h.config.PeerReply(path)
	if reply == nil {
		return false
	}
	response.Header.SetContentType("application/octet-stream")
	response.Header.Set("Cache-Control", "no-store")
	response.SetBody(reply)
	return true
}
