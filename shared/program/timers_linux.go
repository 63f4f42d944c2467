package program

import (
	"syscall"
	"time"
	"unsafe"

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

// turn is the shortest that the kernel grants.
const turn = 100 * time.Microsecond

// TakeShortTurns asks the kernel for the same share of the processor, in shorter turns. A thread that a visitor
// wakes then need not wait milliseconds for one that is packing clicks. It needs Linux 6.12, and a build without cgo.
func TakeShortTurns() {
	policy, err := unix.SchedGetAttr(0, 0)
	if err != nil || policy.Policy != unix.SCHED_NORMAL {
		return
	}
	policy.Runtime = uint64(turn)
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_SCHED_SETATTR, 0, uintptr(unsafe.Pointer(policy)), 0) //nolint:gosec // the kernel only reads it
}
