package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// freePortTries is how often ListenBoth looks for a port that is free for both TCP and UDP.
const freePortTries = 10

// Listen binds the TCP address that a flag gave, and names the flag if it cannot.
// Keep-alive probes are off: the servers' idle timeouts do that job, without
// four system calls for each connection.
func Listen(ctx context.Context, flag, address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	l, err := config.Listen(ctx, "tcp", address)
	return l, explainBind(err, flag, address)
}

// ListenPacket is Listen for UDP.
func ListenPacket(ctx context.Context, flag, address string) (net.PacketConn, error) {
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", address)
	return conn, explainBind(err, flag, "UDP "+address)
}

// ListenBoth binds one port for TCP and for UDP.
func ListenBoth(ctx context.Context, flag, address string) (net.Listener, net.PacketConn, error) {
	_, port, _ := net.SplitHostPort(address) // Listen reports a bad address
	for try := 1; ; try++ {
		l, err := Listen(ctx, flag, address)
		if err != nil {
			return nil, nil, err
		}
		conn, err := ListenPacket(ctx, flag, l.Addr().String())
		if err == nil {
			return l, conn, nil
		}
		_ = l.Close()
		if port != "0" || try == freePortTries {
			return nil, nil, err
		}
	}
}

func explainBind(err error, flag, address string) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("cannot listen on %s: address already in use; choose another with %s", address, flag)
	case err != nil:
		return fmt.Errorf("%s: %w", flag, err)
	default:
		return nil
	}
}

// Dialable returns an address at which this machine reaches a listener.
func Dialable(address net.Addr) string {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("127.0.0.1:%d", tcp.Port)
	}
	return address.String()
}

// Borrow returns a second listener on the socket of l, or nil if l is nil. Closing it leaves l open,
// so that a server can be started again and refuse nobody meanwhile.
func Borrow(l net.Listener) (net.Listener, error) {
	if l == nil {
		return nil, nil
	}
	file, err := duplicate(l)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileListener(file)
}

// BorrowPacket is Borrow for UDP.
func BorrowPacket(conn net.PacketConn) (net.PacketConn, error) {
	if conn == nil {
		return nil, nil
	}
	file, err := duplicate(conn)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FilePacketConn(file)
}

// duplicate returns a second descriptor of a socket. That of a listener's File
// method would put the socket in blocking mode for a moment, under whoever is accepting.
func duplicate(socket io.Closer) (*os.File, error) {
	conn, ok := socket.(syscall.Conn)
	if !ok {
		return nil, fmt.Errorf("a %T cannot be shared", socket)
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	var copied int
	var copyErr error
	err = raw.Control(func(fd uintptr) { copied, copyErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err := errors.Join(err, copyErr); err != nil {
		return nil, fmt.Errorf("share a socket: %w", err)
	}
	return os.NewFile(uintptr(copied), "socket"), nil
}
