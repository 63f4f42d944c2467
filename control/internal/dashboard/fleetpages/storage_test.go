package fleetpages_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/recovery/disk"
	"github.com/edgehop/edgehop/control/internal/recovery/replication"
	"github.com/edgehop/edgehop/control/internal/recovery/storage"
)

func TestTheFleetShowsTheDiskAndTheReplica(t *testing.T) {
	t.Parallel()
	p := planetest.New(t)
	status := storage.Status{Disk: disk.Status{Space: disk.Space{Total: 100 << 30, Free: 50 << 30}}}
	mount(p, func() storage.Status { return status })
	admin := p.As(p.Admin)
	admin.Get("/fleet").Want(http.StatusOK, "Has room", "50 GiB free of 100 GiB", "serve --replica")

	status.Disk.Free = 5 << 30
	status.Replica = &storage.ReplicaStatus{Location: "s3://bucket/path", Status: replication.Status{Through: time.Now(), Whole: true}}
	admin.Get("/fleet").Want(http.StatusOK, "Nearly full", "Lag ", "s3://bucket/path").Lacks("Failing", "serve --replica")

	status.Disk.Full = true
	status.Replica.Through = time.Now().Add(-time.Hour)
	status.Replica.Failure = errors.New(markup)
	admin.Get("/fleet").Want(http.StatusOK, ">Full<", "Failing", "Lag 1h", escaped).Lacks(markup)
	p.As(p.Reader).Get("/fleet").Want(http.StatusOK, "Failing").Lacks("s3://bucket/path", escaped)
}
