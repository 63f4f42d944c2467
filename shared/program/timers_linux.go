package program

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is well under the millisecond to which Go's own timers keep.
const timerSlack = 400 * time.Microsecond

// RelaxTimers lets the kernel wake the process's threads a little late. Whenever an idle
// Go program gets work, its monitor thread begins to wake every 20 microseconds, which
// would be a twelfth of what a TLS handshake costs. It does nothing in a build with cgo.
func RelaxTimers() {
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
}
