package server

import (
	"errors"
	"net"

	"github.com/pires/go-proxyproto"

	"github.com/edgehop/edgehop/shared/forwarded"
)

// behindProxies has a connection from one of the proxies take its peer's address from a PROXY protocol
// header. It may have none, as a health check would. From anyone else a header is a malformed request.
func behindProxies(l net.Listener, proxies forwarded.Proxies) net.Listener {
	return &proxyproto.Listener{
		Listener:          l,
		ReadHeaderTimeout: readTimeout,
		ValidateHeader:    checkProxyHeader,
		ConnPolicy: func(options proxyproto.ConnPolicyOptions) (proxyproto.Policy, error) {
			peer, _ := forwarded.ParseHop(options.Upstream.String()) // the zero address is nobody's proxy
			if proxies.Trust(peer) {
				return proxyproto.USE, nil
			}
			return proxyproto.SKIP, nil
		},
	}
}

func checkProxyHeader(header *proxyproto.Header) error {
	if _, isTCP := header.SourceAddr.(*net.TCPAddr); !isTCP && header.SourceAddr != nil && header.Command.IsProxy() {
		return errors.New("the PROXY header is not of a TCP connection")
	}
	return nil
}
