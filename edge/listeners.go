package edge

import (
	"context"
	"net"

	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/edge/internal/server"
	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/program"
)

// ListenTLS opens the sockets for HTTPS at the address that a flag gave. A UDP port that is
// taken, or forbidden, costs only HTTP/3: an installation that has never needed it must still start.
func (c *Config) ListenTLS(ctx context.Context, flag, address string) (err error) {
	c.TLSListener, err = program.Listen(ctx, flag, address)
	if err != nil || c.NoHTTP3 {
		return err
	}
	c.QUICConn, err = program.ListenPacket(ctx, flag, c.TLSListener.Addr().String())
	if err != nil {
		c.Log.Warn("HTTP/3 is off, as its UDP port cannot be bound; --no-http3 silences this", "error", err)
	}
	return nil
}

// http3Port is 0 if HTTP/3 is off.
func (c *Config) http3Port() uint16 {
	if c.QUICConn == nil {
		return 0
	}
	return c.QUICConn.LocalAddr().(*net.UDPAddr).AddrPort().Port()
}

// serveVisitors answers on every listener that visitors use, until ctx ends. ring is nil without HTTPS.
func (c *Config) serveVisitors(ctx context.Context, handler *server.Handler, ring *keyring.Ring) error {
	servers, ctx := errgroup.WithContext(ctx)
	ports := []server.Port{{Listener: c.Listener}}
	if ring != nil {
		servers.Go(func() error { return ring.Watch(ctx) })
		ports = append(ports, server.Port{Listener: c.TLSListener, TLS: ring.Config()})
	}
	if c.QUICConn != nil {
		servers.Go(func() error { return server.ServeHTTP3(ctx, handler, c.QUICConn, ring.Config()) })
	}
	servers.Go(func() error { return server.Serve(ctx, handler, c.Log, ports...) })
	return servers.Wait()
}
