package process

import (
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/listing"
	"github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/visitorkey"
	"github.com/edgehop/edgehop/shared/wire"
)

// filesHolding returns the names of the files under some folders that hold a text.
func filesHolding(t *testing.T, text string, dirs ...string) (names []string) {
	t.Helper()
	for _, dir := range dirs {
		folder := os.DirFS(dir)
		testkit.OK(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			data, err := fs.ReadFile(folder, path)
			if bytes.Contains(data, []byte(text)) {
				names = append(names, entry.Name())
			}
			return err
		}))
	}
	return names
}

// awaitVisitorKeys returns the keys once these folders all have the same.
func (c *controlPlane) awaitVisitorKeys(dirs ...string) (keys wire.VisitorKeys) {
	c.t.Helper()
	c.awaitAlive("one visitor key everywhere", func() bool {
		for i, dir := range dirs {
			stored, err := wire.ReadAsset[wire.VisitorKeys](filepath.Join(dir, visitorkey.File))
			if err != nil || i > 0 && *stored != keys {
				return false
			}
			keys = *stored
		}
		return true
	})
	return keys
}

// unpackedBackup returns a folder with a backup in it, decompressed.
func (c *controlPlane) unpackedBackup() string {
	c.t.Helper()
	var file bytes.Buffer
	testkit.Get(c.api.Backup(c.t.Context(), &file, nil))(c.t)
	const zstdMagic = "\x28\xb5\x2f\xfd"
	file.Next(bytes.Index(file.Bytes(), []byte(zstdMagic)))
	decoder := testkit.Must(zstd.NewReader(&file))
	defer decoder.Close()
	dir := c.t.TempDir()
	testkit.OK(c.t, os.WriteFile(filepath.Join(dir, "backup"), testkit.Get(io.ReadAll(decoder))(c.t), 0o600))
	return dir
}

func TestOnePersonOnTwoPoPsIsOneVisitorAndNoCopyHasTheirAddressOrTheKey(t *testing.T) {
	t.Parallel()
	const ana = "100.64.113.9"
	replica := "file://" + t.TempDir()
	c := startControl(t, "--replica", replica)
	dirs := []string{c.data, newPoPFolder(t), newPoPFolder(t)}
	lis := c.startPoP("lis", countryFlags("--data", dirs[1])...)
	nrt := c.startPoP("nrt", countryFlags("--data", dirs[2])...)
	keys := c.awaitVisitorKeys(dirs...)
	places := geoiptest.File(t, geoiptest.Database(geoiptest.City("PT", "Norte", "Porto")))
	wantContains(t, c.cli("geoip", "upload", places, "--wait", "1m").succeed(t), "countries and cities", "Confirmed by lis, nrt.")
	code := c.shorten(lunch + "?utm_source=own&utm_medium=print")

	from := func(address string) http.Header { return http.Header{"X-Forwarded-For": {address}} }
	lis.with(from(ana)).wantStatus(code+"?_qr&utm_source=poster", http.StatusFound)
	nrt.with(from(ana)).wantStatus(code+"?utm_source=shop", http.StatusFound)
	nrt.with(from("100.64.113.10")).wantStatus(code, http.StatusFound)
	var clicks []listing.Click
	c.awaitAlive("three clicks", func() bool {
		clicks = testkit.Get(c.api.Clicks(t.Context(), api.ClickQuery{Limit: 10}))(t).Clicks
		return len(clicks) == 3
	})
	slices.SortFunc(clicks, func(a, b listing.Click) int { return strings.Compare(a.UTMSource, b.UTMSource) })
	scan := clicks[1]
	testkit.Equal(t, []string{scan.Country, scan.Region, scan.City, scan.UTMSource, scan.UTMMedium, scan.Trigger}, []string{"PT", "Norte", "Porto", "poster", "print", "qr"})
	testkit.Equal(t, clicks[0].UTMSource+" "+clicks[0].Trigger, "own link")
	testkit.Equal(t, clicks[0].Visitor != scan.Visitor, true)

	backup := c.unpackedBackup()
	lis.stop()
	nrt.stop()
	c.stop()
	restored := filepath.Join(t.TempDir(), "restored")
	command{path: edgehop, args: []string{"restore", "--replica", replica, "--data", restored}}.succeed(t)
	for _, dir := range []string{backup, restored} {
		testkit.Equal(t, len(filesHolding(t, lunch, dir)) > 0, true) // so the search can see into it
	}
	everywhere := slices.Concat(dirs, []string{backup, restored, strings.TrimPrefix(replica, "file://")})
	testkit.Equal(t, filesHolding(t, ana, everywhere...), nil)
	if time.Now().Unix()/(24*60*60) != int64(keys.Today.Day) {
		t.Skip("midnight has come, and changed the key")
	}
	testkit.Equal(t, clicks[2].Visitor, scan.Visitor)
	// Package visitorkey tests that this file loses the key at midnight.
	for _, key := range []wire.VisitorKey{keys.Today, keys.NextWeek} {
		testkit.Equal(t, filesHolding(t, string(key.Secret[:]), everywhere...), slices.Repeat([]string{visitorkey.File}, len(dirs)))
	}
}
