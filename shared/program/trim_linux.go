package program

import (
	"debug/elf"

	"golang.org/x/sys/unix"
)

// unmapExecutable drops the executable's read-only pages from the process, as most were needed only to start: to read
// flags and to compile the module. They stay in the kernel's cache, so the rest come back without waiting for the disk.
func unmapExecutable() {
	file, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer file.Close()
	if file.Type != elf.ET_EXEC { // only then are the addresses those in the file
		return
	}
	page := uint64(unix.Getpagesize())
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 && segment.Vaddr%page == 0 {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(segment.Vaddr), uintptr(segment.Memsz/page*page), unix.MADV_DONTNEED) // a refusal only costs memory
		}
	}
}
