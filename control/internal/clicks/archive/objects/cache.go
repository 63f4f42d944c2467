package objects

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// cacheBytes holds over 100 million clicks.
const cacheBytes = 2 << 30

// cache keeps the objects that were last used, on disk. It lasts as long as the process.
type cache struct {
	dir   string
	limit int64
	// added counts every byte that has come in.
	added atomic.Int64

	mu      sync.Mutex
	entries map[string]entry
	bytes   int64
	clock   int64
}

type entry struct{ bytes, used int64 }

func newCache(dir string, limit int64) (*cache, error) {
	return &cache{dir: dir, limit: limit, entries: map[string]entry{}}, os.RemoveAll(dir)
}

func (c *cache) path(name string) string { return filepath.Join(c.dir, url.PathEscape(name)) }

func (c *cache) create() (*os.File, error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(c.dir, scratchPrefix)
}

// open returns nil for what the cache lacks.
func (c *cache) open(name string) *os.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	file, err := os.Open(c.path(name))
	if err != nil {
		c.drop(name)
		return nil
	}
	c.clock++
	c.entries[name] = entry{bytes: c.entries[name].bytes, used: c.clock}
	return file
}

// add renames a file that create made, and leaves it open.
func (c *cache) add(name string, scratch *os.File) error {
	info, err := scratch.Stat()
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(name)
	for len(c.entries) > 0 && c.bytes+info.Size() > c.limit {
		c.drop(c.leastRecent())
	}
	if err := os.Rename(scratch.Name(), c.path(name)); err != nil {
		return err
	}
	c.clock++
	c.entries[name] = entry{bytes: info.Size(), used: c.clock}
	c.bytes += info.Size()
	c.added.Add(info.Size())
	return nil
}

func (c *cache) leastRecent() (oldest string) {
	for name, e := range c.entries {
		if oldest == "" || e.used < c.entries[oldest].used {
			oldest = name
		}
	}
	return oldest
}

func (c *cache) remove(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(name)
}

// keepOnly drops what a listing of a range did not find, since another node has merged or expired it.
func (c *cache) keepOnly(listed []string, from, to string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.entries {
		if _, found := slices.BinarySearch(listed, name); !found && name >= from && name < to {
			c.drop(name)
		}
	}
}

func (c *cache) drop(name string) {
	c.bytes -= c.entries[name].bytes
	delete(c.entries, name)
	_ = os.Remove(c.path(name)) // the next start clears what is left
}
