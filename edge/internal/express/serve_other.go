//go:build !linux

package express

import (
	"context"
	"errors"
	"net"
)

// ReserveProcessor does nothing on this system.
func ReserveProcessor() {}

// DeferAccept does nothing on this system.
func DeferAccept(net.Listener) error { return nil }

// Supported says whether this system has epoll, which the loops need.
const Supported = false

// Listen fails on this system.
func Listen(Config) (run func(context.Context) error, err error) { return nil, errors.ErrUnsupported }
