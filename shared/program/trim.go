package program

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	trimInterval = time.Second
	// A trim is due once burstBytes have been allocated since the last, and an interval has passed with under calmBytes.
	burstBytes = 4 << 20
	calmBytes  = 256 << 10
)

// TrimMemory gives back what starting needed, and then, until ctx ends, the garbage of each burst of work
// once that is over. Left alone, Go keeps both for minutes. Nothing is done while the process is busy.
func TrimMemory(ctx context.Context) {
	debug.FreeOSMemory()
	unmapExecutable()
	trimmed := allocatedBytes()
	previous := trimmed
	ticker := time.NewTicker(trimInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		allocated := allocatedBytes()
		if allocated-trimmed >= burstBytes && allocated-previous < calmBytes {
			debug.FreeOSMemory()
			trimmed = allocated
		}
		previous = allocated
	}
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
