package program

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/coreos/go-systemd/v22/activation"
)

// takeFromSystemd keeps the sockets of socket activation, if there are any. Each is for the flag that it is
// named after, or else for the flag that gives its address. A lone TCP socket that is neither is for visitors.
func (s *sockets) takeFromSystemd(flags []*kong.Flag, visitorFlag string) error {
	files := activation.Files(true)
	for _, file := range files {
		address, err := boundAddress(file)
		if err != nil {
			return fmt.Errorf("the socket %q from systemd is neither TCP nor UDP: %w", file.Name(), err)
		}
		flag := flagForSocket(file.Name(), address, flags)
		if flag == "" && len(files) == 1 && address.Network() == "tcp" {
			flag = visitorFlag
		}
		if flag == "" {
			return fmt.Errorf("no flag is for systemd's socket on %s: give that address to one, such as %s, or name the socket after it with FileDescriptorName=", address, visitorFlag)
		}
		if slices.ContainsFunc(s.list(), func(kept *socket) bool { return kept.Flag == flag && kept.Network == address.Network() }) {
			return fmt.Errorf("systemd has passed two sockets for %s, which takes one: a port alone, such as ListenStream=80, is for both IPv4 and IPv6", flag)
		}
		if err := errors.Join(s.keep(socket{Network: address.Network(), Flag: flag}, file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func boundAddress(file *os.File) (net.Addr, error) {
	if conn, err := net.FilePacketConn(file); err == nil {
		defer conn.Close()
		if address, ok := conn.LocalAddr().(*net.UDPAddr); ok {
			return address, nil
		}
	}
	l, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	if address, ok := l.Addr().(*net.TCPAddr); ok {
		return address, nil
	}
	return nil, errors.New("it is at " + l.Addr().String())
}

// flagForSocket returns a flag with its dashes, or "".
func flagForSocket(name string, bound net.Addr, flags []*kong.Flag) (match string) {
	for _, flag := range flags {
		switch {
		case !strings.HasSuffix(flag.Name, "listen"):
		case flag.Name == name:
			return "--" + flag.Name
		case sameAddress(flag.Target.String(), bound.String()):
			match = "--" + flag.Name
		}
	}
	return match
}

// sameAddress takes all spellings of "every interface" as one.
func sameAddress(given, bound string) bool {
	a, aErr := net.ResolveTCPAddr("tcp", given)
	b, bErr := net.ResolveTCPAddr("tcp", bound)
	if aErr != nil || bErr != nil || a.Port != b.Port {
		return false
	}
	return a.IP.Equal(b.IP) || (a.IP == nil || a.IP.IsUnspecified()) && b.IP.IsUnspecified()
}

// isActivationVariable finds what must not outlive a restart, which keeps the process ID and moves the descriptors.
func isActivationVariable(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "LISTEN_PID" || name == "LISTEN_FDS" || name == "LISTEN_FDNAMES"
}
