package server

import (
	"bufio"
	"context"
	"crypto/tls"
	"net/http"
	"testing"
	"time"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestBeforeARestartEachAnswerClosesItsConnection(t *testing.T) {
	onEveryServerWith(t, (*Handler).CloseAfterAnswers, func(t *testing.T, dial func() *visit) {
		for _, target := range []string{"/a", "/cold", "/nothing"} {
			v := dial()
			v.send(get(target))
			response, err := http.ReadResponse(v.replies, nil)
			testkit.OK(t, err)
			testkit.OK(t, response.Body.Close())
			if !response.Close {
				t.Errorf("%s does not say that its connection closes", target)
			}
		}
	})
}

func TestAStopWaitsForAVisitorWhoHasShakenHands(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	address, config := listen(t, setup{tls: true, stop: ctx})
	conn, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", address)
	testkit.OK(t, err)
	defer conn.Close()
	stop()
	time.Sleep(50 * time.Millisecond) // the visitor's distance
	v := &visit{t, conn, bufio.NewReader(conn)}
	v.send(get("/a"))
	v.want(http.MethodGet, toA)
}
