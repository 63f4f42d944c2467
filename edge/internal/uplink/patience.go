package uplink

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// restartWait is how long after the control plane has gone a visitor's question waits for it to
	// come back, as it does from a restart. From then on questions fail at once.
	restartWait = time.Second
	// askAgain is the pause between tries meanwhile, and between redials.
	askAgain = 15 * time.Millisecond
)

// presence knows whether the control plane has only just gone. It is safe for concurrent use.
type presence struct {
	mu sync.Mutex
	// goneAt is zero while the control plane answers.
	goneAt time.Time
	// connection ends when the main connection is lost, and is nil while that is down.
	connection context.Context
	lose       context.CancelFunc
}

func (p *presence) setConnected(connected bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case connected && p.connection == nil:
		p.connection, p.lose = context.WithCancel(context.Background())
		p.goneAt = time.Time{}
	case !connected && p.connection != nil:
		p.lose()
		p.connection = nil
		p.goneAt = time.Now()
	case !connected && p.goneAt.IsZero():
		p.goneAt = time.Now()
	}
}

// setAnswering is for a connection that is up, where no control node need be listening.
func (p *presence) setAnswering(answering bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if answering && p.connection != nil {
		p.goneAt = time.Time{}
	} else if p.goneAt.IsZero() {
		p.goneAt = time.Now()
	}
}

func (p *presence) current() context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.connection
}

func (p *presence) mayReturn() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.goneAt.IsZero() || time.Since(p.goneAt) < restartWait
}

// question is one that a visitor waits for.
type question struct {
	subject string
	data    []byte
	timeout time.Duration
	// once is for a question that changes something, and is not sent again if it may have arrived.
	once bool
}

// askPatiently carries a question across a restart of the control plane.
func (u *Uplink) askPatiently(q question) (*nats.Msg, error) {
	<-u.tried.Done() // a PoP that has only just started is not cut off
	deadline := time.Now().Add(q.timeout)
	for {
		msg, again, err := u.askNow(q, deadline)
		if !again || !u.expectsReturn() || time.Until(deadline) < askAgain {
			return msg, err
		}
		time.Sleep(askAgain)
	}
}

func (u *Uplink) askNow(q question, deadline time.Time) (msg *nats.Msg, again bool, err error) {
	connection := u.presence.current()
	if connection == nil {
		return nil, true, ErrUnreachable
	}
	ctx, cancel := context.WithDeadline(connection, deadline)
	defer cancel()
	msg, err = u.main.RequestWithContext(ctx, q.subject, q.data)
	switch {
	case err == nil:
		u.presence.setAnswering(true)
		return msg, false, nil
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, nats.ErrReconnectBufExceeded):
		u.presence.setAnswering(false)
		return nil, true, err
	case connection.Err() != nil:
		return nil, !q.once, ErrUnreachable
	default:
		return nil, false, err
	}
}

// expectsReturn reports whether the control plane may be in the middle of a restart.
func (u *Uplink) expectsReturn() bool {
	failure := u.Failure()
	return u.mainDialer != nil && !errors.Is(failure, ErrRevoked) && !errors.Is(failure, ErrStranger) && u.presence.mayReturn()
}
