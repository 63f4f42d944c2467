package program

import (
	"context"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// socket is one that the process keeps open across restarts, whatever becomes of the listeners on it.
type socket struct {
	// Network is "tcp" or "udp".
	Network string `json:"network"`
	Flag    string `json:"flag"`
	// Address is what the flag said, so that a port of 0 finds the same socket again. It
	// is empty for one from systemd, which is used whatever the flag says.
	Address string `json:"address"`
	// Descriptor is no os.File, as Go's poller would then wake for each caller.
	Descriptor int `json:"descriptor"`

	claimed bool
}

// sockets is safe for concurrent use. A nil one keeps nothing.
type sockets struct {
	mu     sync.Mutex
	all    []*socket
	closed bool
}

func socketsOf(ctx context.Context) *sockets {
	if p := processOf(ctx); p != nil {
		return &p.sockets
	}
	return nil
}

// claim returns a descriptor of the socket that is kept for a flag, or nil.
func (s *sockets) claim(network, flag, address string) (*os.File, error) {
	if s == nil {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kept := range s.all {
		if kept.Network == network && kept.Flag == flag && (kept.Address == address || kept.Address == "") {
			kept.claimed = true
			copied, err := unix.FcntlInt(uintptr(kept.Descriptor), unix.F_DUPFD_CLOEXEC, 0)
			return os.NewFile(uintptr(copied), flag), err
		}
	}
	return nil, nil
}

// keep adds the socket of a listener or a connection.
func (s *sockets) keep(kept socket, of io.Closer) (err error) {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	kept.Descriptor, err = copyDescriptor(of)
	if err == nil {
		s.all = append(s.all, &kept)
	}
	return err
}

func (s *sockets) list() []*socket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.all)
}

func (s *sockets) closeWhere(unwanted func(*socket) bool) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(kept *socket) bool {
		if !unwanted(kept) {
			return false
		}
		_ = unix.Close(kept.Descriptor) // nothing is to be done about an error
		return true
	})
}

// closeUnclaimed has callers refused at addresses that the settings no longer name.
func (s *sockets) closeUnclaimed() {
	s.closeWhere(func(kept *socket) bool {
		if !kept.claimed && kept.Address == "" {
			slog.Warn("a socket from systemd is not used, as its listener is off or cannot take one", "flag", kept.Flag, "network", kept.Network)
		}
		return !kept.claimed
	})
}

func (s *sockets) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.closeWhere(func(*socket) bool { return true })
}
