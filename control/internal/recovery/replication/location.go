package replication

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/benbjohnson/litestream"
	"github.com/benbjohnson/litestream/file"

	"github.com/edgehop/edgehop/control/internal/outbound/location"
)

// Location is where a replica is.
type Location struct {
	location.Location
	// Aside, from 1, chooses a copy that was set aside in place of the current one. It is only for a restore.
	Aside int
}

// ParseLocation reads file:///DIR or s3://BUCKET/PATH. No error repeats the URL, which may hold a secret by mistake.
func ParseLocation(text string, getenv func(string) string) (Location, error) {
	at, err := location.Parse("--replica", text, getenv, "aside")
	if err != nil || !at.Own.Has("aside") {
		return Location{Location: at}, err
	}
	aside, err := strconv.Atoi(at.Own.Get("aside"))
	if err != nil || aside < 1 || aside > mostAside {
		return Location{}, fmt.Errorf("--replica takes ?aside= from 1 to %d", mostAside)
	}
	return Location{Location: at, Aside: aside}, nil
}

// CheckServes refuses a location that cannot be the replica of a data folder.
func (l Location) CheckServes(dataDir string) error {
	if l.Aside != 0 {
		return errors.New("--replica takes ?aside= only in a restore")
	}
	dataDir, err := filepath.Abs(dataDir)
	if err != nil {
		return err
	}
	if l.Dir == dataDir || strings.HasPrefix(l.Dir, dataDir+string(filepath.Separator)) {
		return errors.New("--replica is inside the data folder, and would be lost with it: name a folder on another disk")
	}
	return nil
}

// client returns one for a folder of the replica. It makes no request.
func (l Location) client(folder string) (litestream.ReplicaClient, error) {
	if l.Dir != "" {
		client := file.NewReplicaClient(filepath.Join(l.Dir, folder))
		client.SetLogger(slog.New(slog.DiscardHandler))
		return client, nil
	}
	client, err := l.Litestream(folder)
	if err != nil {
		return nil, err
	}
	client.SetLogger(slog.New(slog.DiscardHandler))
	// Litestream would use the key without AWS_SESSION_TOKEN. The SDK reads all three by itself.
	client.AccessKeyID = ""
	return client, nil
}
