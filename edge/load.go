package edge

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/edgehop/edgehop/edge/internal/replica"
	"github.com/edgehop/edgehop/shared/datadir"
)

// cacheFolder, in a PoP's data folder, has the built-in module's machine code.
const cacheFolder = "cache"

// load opens the module and the links side by side, as at a restart visitors wait for both. After an error, either may still be open.
func (c *Config) load(ctx context.Context, dir *datadir.Dir) (*Module, *replica.Replica, error) {
	module := c.Module
	var moduleErr error
	var loading sync.WaitGroup
	if module == nil {
		loading.Go(func() { module, moduleErr = OpenModule(ctx, dir.Join(cacheFolder)) })
	}
	links, err := replica.Open(dir.Path, replica.DefaultLimits(), c.Log)
	loading.Wait()
	return module, links, errors.Join(moduleErr, err)
}

// CompileAhead puts this release's module in the cache of a PoP that may be running, which
// spares the next start some seconds. It leaves alone a folder that no PoP has used.
func CompileAhead(ctx context.Context, dataDir string) error {
	if datadir.Owner(dataDir) == "" {
		return nil
	}
	module, err := OpenModule(ctx, filepath.Join(dataDir, cacheFolder))
	if err != nil {
		return err
	}
	return module.Close(ctx)
}
