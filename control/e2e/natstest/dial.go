package natstest

import (
	"github.com/nats-io/nats.go"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/shared/wire"
)

// Dial makes a connection that has a PoP's token, and none of its manners.
func Dial(address string, token *wire.Token) (*nats.Conn, error) {
	pinned, err := wire.PinnedTLS(token.CA)
	if err != nil {
		return nil, err
	}
	return nats.Connect(address, nats.UserInfo(token.PoP, token.Secret), nats.Secure(pinned),
		nats.CustomInboxPrefix(wire.Inbox(token.PoP)), nats.Timeout(processtest.Patience), nats.NoReconnect(),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
}
