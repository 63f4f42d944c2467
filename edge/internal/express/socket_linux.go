package express

import (
	"net/netip"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket is a connection. None of its calls waits, so they are made raw, which
// spares them the scheduler's bookkeeping. It belongs to one goroutine at a time.
type socket struct {
	fd   int
	peer netip.Addr
	port *port
	// session is nil for plain HTTP.
	session *session
	// watcher is the loop that polls it, if one does.
	watcher  *loop
	deadline time.Time
	heard    time.Time // when it last had something to read
	answered bool      // at least once
	begun    []byte    // a request that is still arriving
}

// accept makes s the port's next connection.
//
//nolint:gosec // the kernel fills in one of the two layouts
func (s *socket) accept(p *port) unix.Errno {
	var address unix.RawSockaddrInet6
	size := uint32(unsafe.Sizeof(address))
	fd, _, errno := unix.RawSyscall6(unix.SYS_ACCEPT4, uintptr(p.fd), uintptr(unsafe.Pointer(&address)), uintptr(unsafe.Pointer(&size)),
		unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
	*s = socket{fd: int(fd), port: p, peer: netip.AddrFrom16(address.Addr).Unmap()}
	if address.Family == unix.AF_INET {
		s.peer = netip.AddrFrom4((*unix.RawSockaddrInet4)(unsafe.Pointer(&address)).Addr)
	}
	return errno
}

func (s *socket) receive(buffer []byte) (int, unix.Errno) {
	if s.session != nil {
		return s.session.receive(buffer)
	}
	return transfer(unix.SYS_RECVFROM, s.fd, buffer, 0)
}

// send returns the bytes that the socket had no room for. It holds back the last data, so that it shares a packet with the close.
func (s *socket) send(data []byte, last bool) (unsent []byte, err error) {
	if s.session != nil {
		data, err = s.session.encrypt(data, last)
		if err != nil {
			return nil, err
		}
	}
	flags := uintptr(unix.MSG_NOSIGNAL)
	if last {
		flags |= unix.MSG_MORE
	}
	n, errno := transfer(unix.SYS_SENDTO, s.fd, data, flags)
	if errno != 0 && errno != unix.EAGAIN {
		return nil, errno
	}
	return data[n:], nil
}

func transfer(call uintptr, fd int, data []byte, flags uintptr) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), flags, 0, 0) //nolint:gosec // data is not empty
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
