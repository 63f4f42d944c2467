package server

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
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

// slowPath has a visitor's second write, which ends their handshake, wait for a function.
type slowPath struct {
	net.Conn
	writes int
	delay  func()
}

func (p *slowPath) Write(data []byte) (int, error) {
	p.writes++
	if p.writes == 2 {
		p.delay()
	}
	return p.Conn.Write(data)
}

func TestAStopWaitsForAVisitorInTheMiddleOfAHandshake(t *testing.T) {
	t.Parallel()
	const distance = 50 * time.Millisecond
	for _, noLoops := range []bool{false, true} {
		ctx, stop := context.WithCancel(t.Context())
		address, config := listen(t, setup{tls: true, noLoops: noLoops, stop: ctx})
		config.ServerName = "127.0.0.1"
		plain, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		testkit.OK(t, err)
		conn := tls.Client(&slowPath{Conn: plain, delay: func() {
			stop()
			time.Sleep(distance)
		}}, config)
		testkit.OK(t, conn.HandshakeContext(t.Context()))
		time.Sleep(distance)
		v := &visit{t, conn, bufio.NewReader(conn)}
		v.send(get("/a"))
		v.want(http.MethodGet, toA)
		_ = conn.Close() // the server has
	}
}
