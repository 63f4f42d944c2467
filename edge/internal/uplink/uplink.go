// Package uplink is a PoP's side of NATS: two connections that keep redialling,
// and the typed messages that cross them.
package uplink

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// dialTimeout must stay below the time for which an external NATS server waits for a
	// control node to check the token. After that it refuses, and an outage would look like a revocation.
	dialTimeout = 2 * time.Second
	// A dead path is noticed after three unanswered pings. On the bulk connection
	// a pong queues behind the chunks, so it gets longer.
	pingInterval     = 2 * time.Second
	bulkPingInterval = 20 * time.Second
	// feedBuffer bounds the batches that wait for the follower. What overflows is
	// a gap, and is asked for again.
	feedBuffer = 256
	// feedSilence is less than it takes for another control node to lead.
	feedSilence = 3 * wire.HeartbeatInterval
)

var (
	// ErrRevoked means that the control plane which made the token has refused it.
	ErrRevoked = errors.New(`the join token was refused: it has been revoked or replaced; make a new one with "edgehop pop add"`)
	// ErrStranger means that some other server answered.
	ErrStranger = errors.New("the server at the join token's address is not the control plane that made it")
	// ErrUnreachable means that the control plane did not answer.
	ErrUnreachable = errors.New("the control plane is unreachable")
)

// Uplink is a PoP's connections to the control plane. It is safe for concurrent use.
type Uplink struct {
	token                  *wire.Token
	missTimeout            time.Duration
	main, bulk             *nats.Conn
	mainDialer, bulkDialer *dialer
	feed                   chan *nats.Msg
	// resumed signals a batch that came after a silence.
	resumed  chan struct{}
	changed  chan struct{}
	failure  atomic.Pointer[error]
	presence presence
	// tried ends with the first attempt to connect, or when that has taken too long.
	tried     context.Context
	markTried context.CancelFunc
}

// Dial starts connecting, and returns without waiting. address, if not empty,
// replaces those in the token; with none at all, nothing is dialled. missTimeout bounds the wait for a miss's reply.
func Dial(token *wire.Token, address string, missTimeout time.Duration) (*Uplink, error) {
	offline := address == "" && len(token.Addresses) == 0
	pinned, err := wire.PinnedTLS(token.CA)
	if err != nil && !offline {
		return nil, fmt.Errorf("read the join token: %w", err)
	}
	if address == "" {
		address = strings.Join(token.Addresses, ",")
	}
	u := &Uplink{token: token, missTimeout: missTimeout, feed: make(chan *nats.Msg, feedBuffer), changed: make(chan struct{}, 1)}
	u.resumed = make(chan struct{}, 1)
	u.tried, u.markTried = context.WithTimeout(context.Background(), missTimeout)
	if offline {
		u.setFailure(ErrUnreachable)
		return u, nil
	}
	u.mainDialer = newDialer()
	u.bulkDialer = newDialer()

	dial := func(dialer *dialer, options ...nats.Option) (*nats.Conn, error) {
		return nats.Connect(address, append([]nats.Option{
			nats.SetCustomDialer(dialer),
			nats.SkipHostLookup(),
			nats.UserInfo(token.PoP, token.Secret),
			nats.Secure(pinned),
			nats.CustomInboxPrefix(wire.Inbox(token.PoP)),
			nats.Timeout(dialTimeout),
			nats.FlusherTimeout(3 * pingInterval),
			nats.RetryOnFailedConnect(true),
			nats.MaxReconnects(-1),
			nats.IgnoreAuthErrorAbort(),
			nats.IgnoreDiscoveredServers(),
			nats.CustomReconnectDelay(u.redialDelay),
			nats.ReconnectBufSize(-1), // fail at once while cut off
			nats.NoCallbacksAfterClientClose(),
			nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default prints
		}, options...)...)
	}
	var server string // handlers run one at a time
	connected := func(*nats.Conn) {
		// The bulk connection would take a minute to notice that a server has fallen silent.
		if now := u.mainDialer.address(); now != server {
			u.bulkDialer.leave(server)
			server = now
		}
		u.setFailure(nil)
	}
	failed := func(_ *nats.Conn, err error) {
		if !errors.Is(err, errDeferred) {
			u.setFailure(classify(err))
		}
	}
	u.main, err = dial(u.mainDialer, nats.PingInterval(pingInterval),
		nats.ConnectHandler(connected), nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(failed), nats.ReconnectErrHandler(failed),
		nats.ErrorHandler(func(c *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrAuthorization) {
				failed(c, err)
			}
		}))
	if err == nil {
		_, err = u.main.Subscribe(wire.FeedSubject, u.feedHandler())
	}
	if err == nil {
		u.bulk, err = dial(u.bulkDialer, nats.PingInterval(bulkPingInterval))
	}
	if err != nil {
		u.Close()
		return nil, fmt.Errorf("connect to NATS at %s: %w", address, err)
	}
	u.mainDialer.open.Store(true)
	u.bulkDialer.open.Store(true)
	return u, nil
}

func (u *Uplink) feedHandler() nats.MsgHandler {
	last := time.Now()
	return func(msg *nats.Msg) {
		if time.Since(last) > feedSilence {
			offer(u.resumed, struct{}{})
		}
		last = time.Now()
		offer(u.feed, msg)
	}
}

// offer drops what does not fit.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// redialDelay is short, because a restarted control plane waits for its PoPs
// before it issues codes, but longer for a PoP that has been turned away.
func (u *Uplink) redialDelay(attempts int) time.Duration {
	attempts = min(attempts, 10)
	delay := time.Duration(attempts*attempts) * 5 * time.Millisecond
	if err := u.failure.Load(); err != nil && errors.Is(*err, ErrRevoked) {
		delay = 5 * time.Second
	} else if u.expectsReturn() {
		delay = min(delay, askAgain)
	}
	return delay + rand.N(delay/2+1) //nolint:gosec // jitter
}

func classify(err error) error {
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case errors.Is(err, nats.ErrAuthorization):
		return ErrRevoked
	case untrusted:
		return ErrStranger
	case err == nil:
		return ErrUnreachable
	default:
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
}

func (u *Uplink) setFailure(failure error) {
	u.failure.Store(&failure)
	u.presence.setConnected(failure == nil)
	u.markTried()
	offer(u.changed, struct{}{})
}

// Changed signals that the connection was made or lost, or an attempt failed.
func (u *Uplink) Changed() <-chan struct{} { return u.changed }

// Connected reports whether the main connection is up. It does not ask nats.go,
// whose every call waits while a handshake with a silent server times out.
func (u *Uplink) Connected() bool {
	failure := u.failure.Load()
	return failure != nil && *failure == nil
}

// Failure is why the main connection is down: ErrRevoked, ErrStranger or ErrUnreachable. It
// is nil while the connection is up, and until the first attempt has ended.
func (u *Uplink) Failure() error {
	if err := u.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Feed delivers sealed batches, with gaps when any were lost.
func (u *Uplink) Feed() <-chan *nats.Msg { return u.feed }

// SendStatus sends a status. One that is lost is made good by the next.
func (u *Uplink) SendStatus(status *wire.Status) {
	if u.Connected() {
		_ = u.main.Publish(wire.Subject(u.token.PoP, wire.TopicStatus), wire.Encode(status))
	}
}

// Close sends what is buffered, and hangs up.
func (u *Uplink) Close() {
	u.markTried()
	if u.mainDialer == nil {
		return
	}
	if u.Connected() {
		u.main.Close()
	}
	u.mainDialer.abort()
	u.bulkDialer.abort()
	u.main.Close()
	u.bulk.Close()
}
