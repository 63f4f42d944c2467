package server

import (
	"bytes"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/shared/wire"
)

// maxChallenges bounds those that wait for the control plane. An authority sends a few for each name.
const maxChallenges = 256

func isChallenge(path []byte) bool { return bytes.HasPrefix(path, []byte(wire.ChallengePath)) }

// serveChallenge asks each time, so the answer is here as soon as the control plane has it.
func (h *Handler) serveChallenge(response *fasthttp.Response, host, path []byte) {
	challenge := &wire.Challenge{Token: string(path[len(wire.ChallengePath):])}
	if !challenge.Plausible() {
		h.refuse(response, host, http.StatusNotFound, 0)
		return
	}
	defer h.challenges.Add(-1)
	if h.challenges.Add(1) > maxChallenges {
		h.refuse(response, host, http.StatusServiceUnavailable, 0)
		return
	}
	status := uint16(http.StatusOK)
	switch proof, err := h.config.ChallengeProof(challenge); {
	case err != nil:
		status = http.StatusServiceUnavailable
		h.pagesOf(host).refusal(response, status, 0)
	case proof == "":
		status = http.StatusNotFound
		h.pagesOf(host).refusal(response, status, 0)
	default:
		response.Header.SetContentType("text/plain")
		response.Header.Set("Cache-Control", "no-store")
		response.SetBodyString(proof)
	}
	h.finish(&response.Header, status, true)
}
