package server

import (
	"errors"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/shared/wire"
)

const openToken, lostToken = "open-open-open-open-open", "lost-lost-lost-lost-lost"

func prove(c *wire.Challenge) (string, error) {
	if c.Token[:4] == "lost" {
		return "", errors.ErrUnsupported
	}
	return map[string]string{openToken: openToken + ".thumbprint"}[c.Token], nil
}

func TestOnlySoManyChallengesWaitForTheControlPlane(t *testing.T) {
	h := newTestHandler(t)
	synctest.Test(t, func(t *testing.T) {
		answered := make(chan struct{})
		h.config.ChallengeProof = func(c *wire.Challenge) (string, error) {
			<-answered
			return prove(c)
		}
		want := func(status int) {
			var response fasthttp.Response
			if h.serveChallenge(&response, nil, []byte(wire.ChallengePath+openToken)); response.StatusCode() != status {
				t.Errorf("got %d, want %d", response.StatusCode(), status)
			}
		}
		var waiting sync.WaitGroup
		for range maxChallenges {
			waiting.Go(func() { want(http.StatusOK) })
		}
		synctest.Wait()
		want(http.StatusServiceUnavailable)
		close(answered)
		waiting.Wait()
		want(http.StatusOK)
	})
}
