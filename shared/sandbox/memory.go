package sandbox

import (
	"golang.org/x/sys/unix"
)

const pageBytes = 64 << 10

// mappedMemory is an instance's memory, outside Go's heap. It takes real memory only where
// the module has written, grows with no copy, and does not raise the garbage collector's goal.
type mappedMemory []byte

func newMappedMemory() (*mappedMemory, error) {
	memory, err := unix.Mmap(-1, 0, memoryPages*pageBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	return (*mappedMemory)(&memory), err
}

// Reallocate implements experimental.LinearMemory.
func (m *mappedMemory) Reallocate(size uint64) []byte {
	if size > uint64(len(*m)) {
		return nil
	}
	return (*m)[:size]
}

// Free does nothing, as wazero calls it when a context ends, while the module may still be running.
func (m *mappedMemory) Free() {}

// unmap is for when the module is closed, and no call is under way.
func (m *mappedMemory) unmap() error { return unix.Munmap(*m) }
