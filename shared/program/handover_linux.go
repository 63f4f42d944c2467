package program

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// namelessFile is in memory, so a full disk does not stop a restart.
func namelessFile() (*os.File, error) {
	descriptor, err := unix.MemfdCreate("edgehop-handover", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), "the handover"), nil
}

// openRunningExecutable works even if the file has been replaced. It returns 0 where there is no /proc.
func openRunningExecutable() int {
	descriptor, err := unix.Open("/proc/self/exe", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	return descriptor
}

func descriptorPath(descriptor int) string { return "/proc/self/fd/" + strconv.Itoa(descriptor) }

// restoreProcessName is for a process that was started by its descriptorPath, and which ps would show as a number.
func restoreProcessName(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }
