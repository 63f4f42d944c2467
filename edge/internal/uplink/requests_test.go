package uplink_test

import (
	"errors"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/edgehop/edgehop/edge/internal/uplink"
	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
	"github.com/edgehop/edgehop/shared/wire"
)

// hangingUp returns the address of a server that closes every connection.
func hangingUp(t *testing.T) string {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var server sync.WaitGroup
	server.Go(func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			conn.Close()
		}
	})
	t.Cleanup(func() { l.Close(); server.Wait() })
	return l.Addr().String()
}

func TestARequestWhileCutOffSaysThatTheControlPlaneIsUnreachable(t *testing.T) {
	u, err := uplink.Dial(&wire.Token{PoP: "lis", CA: keyringtest.New().Leaf.Raw}, hangingUp(t), time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer u.Close()
	if _, err := u.AssetChunk(t.Context(), wire.ChunkRequest{}); !errors.Is(err, uplink.ErrUnreachable) {
		t.Errorf("the error is %q", err)
	}
}
