package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/sys/unix"
)

// freePortTries is how often ListenBoth looks for a port that is free for both TCP and UDP.
const freePortTries = 10

// Listen binds the TCP address that a flag gave, and names the flag if it cannot. With a [Server]'s context,
// it takes the socket from before a restart or from systemd if there is one, and keeps it for the next.
func Listen(ctx context.Context, flag, address string) (net.Listener, error) {
	kept := socketsOf(ctx)
	file, err := kept.claim("tcp", flag, address)
	if err != nil {
		return nil, explainBind(err, flag, address)
	}
	if file != nil {
		defer file.Close()
		return net.FileListener(file)
	}
	// The servers' idle timeouts do the job of keep-alive probes, without four system calls for each connection.
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	l, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return nil, explainBind(err, flag, address)
	}
	return l, kept.keep(socket{Network: "tcp", Flag: flag, Address: address, claimed: true}, l)
}

// ListenPacket is Listen for UDP.
func ListenPacket(ctx context.Context, flag, address string) (net.PacketConn, error) {
	kept := socketsOf(ctx)
	file, err := kept.claim("udp", flag, address)
	if err != nil {
		return nil, explainBind(err, flag, address)
	}
	if file != nil {
		defer file.Close()
		return net.FilePacketConn(file)
	}
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", address)
	if err != nil {
		return nil, explainBind(err, flag, "UDP "+address)
	}
	return conn, kept.keep(socket{Network: "udp", Flag: flag, Address: address, claimed: true}, conn)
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
		socketsOf(ctx).closeWhere(func(kept *socket) bool { return kept.Flag == flag && kept.Address == address })
		if port != "0" || try == freePortTries {
			return nil, nil, err
		}
	}
}

// checkAddresses finds the listeners' addresses that could never be bound, without binding any.
func checkAddresses(flags []*kong.Flag) error {
	for _, flag := range flags {
		address := flag.Target.String()
		if !strings.HasSuffix(flag.Name, "listen") || address == "" || address == "off" {
			continue
		}
		_, port, err := net.SplitHostPort(address)
		if err == nil {
			_, err = net.DefaultResolver.LookupPort(context.Background(), "tcp", port)
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", flag.Name, err)
		}
	}
	return nil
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

func duplicate(of io.Closer) (*os.File, error) {
	descriptor, err := copyDescriptor(of)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), "socket"), nil
}

// copyDescriptor returns a second descriptor of a socket. That of a listener's File
// method would put the socket in blocking mode for a moment, under whoever is accepting.
func copyDescriptor(of io.Closer) (int, error) {
	conn, ok := of.(syscall.Conn)
	if !ok {
		return 0, fmt.Errorf("a %T cannot be shared", of)
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var copied int
	var copyErr error
	err = raw.Control(func(fd uintptr) { copied, copyErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err := errors.Join(err, copyErr); err != nil {
		return 0, fmt.Errorf("share a socket: %w", err)
	}
	return copied, nil
}
