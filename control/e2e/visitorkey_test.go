package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/visitorkey"
	"github.com/edgehop/edgehop/shared/wire"
)

// awaitSameVisitorKeys returns the keys once these nodes all have them on disk.
func awaitSameVisitorKeys(t *testing.T, nodes ...*node) (keys wire.VisitorKeys) {
	t.Helper()
	await(t, "one visitor key everywhere", func() bool {
		for i, n := range nodes {
			stored, err := wire.ReadAsset[wire.VisitorKeys](filepath.Join(n.dir, visitorkey.File))
			if err != nil || i > 0 && *stored != keys {
				return false
			}
			keys = *stored
		}
		return true
	})
	return keys
}

func TestTheVisitorKeyIsInOneFileOfEachMachineAndOutlastsItsLoss(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis", "nrt")
	lis := c.pop("lis")
	before := awaitSameVisitorKeys(t, c.control, lis.node, c.pop("nrt").node)
	c.stopControl()
	for _, n := range []*node{c.control, lis.node} {
		testkit.Equal(t, (&pop{node: n}).filesWith(string(before.NextWeek.Secret[:])), []string{visitorkey.File})
	}

	testkit.OK(t, os.Remove(filepath.Join(c.control.dir, visitorkey.File)))
	c.startControl()
	testkit.Equal(t, awaitSameVisitorKeys(t, c.control, lis.node, c.join("gru").node).NextWeek, before.NextWeek)
}

func TestAnotherControlNodeHasTheVisitorKeyAndTheGeoIPFile(t *testing.T) {
	needSharedStore(t)
	t.Parallel()
	c := startCluster(t, "lis")
	other := c.addNode("other")
	awaitSameVisitorKeys(t, c.control, other.control, c.pop("lis").node)
	changed := testkit.Get(other.api.UploadGeoIP(t.Context(), bytes.NewReader(databaseOf("PT")), patience))(t)
	testkit.Equal(t, changed.Purge.Confirmed, []string{"lis"})
}
