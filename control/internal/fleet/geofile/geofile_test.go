package geofile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
)

var admin = access.Job("test")

// database has three pieces.
func database(city string) []byte {
	const marker = "\xab\xcd\xefMaxMind.com"
	small := geoiptest.Database(geoiptest.City("PT", "Norte", city))
	return bytes.Replace(small, []byte(marker), append(make([]byte, 2*store.PartBytes), marker...), 1)
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := testkit.Must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	testkit.Must(w.Write(data))
	_ = w.Close() // it writes to memory
	return out.Bytes()
}

// archived has the files of MaxMind's archives, the last of which holds data.
func archived(name string, data []byte) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, member := range []string{"LICENSE.txt", "._" + name, name} {
		content := []byte("words")
		if member == name {
			content = data
		}
		_ = w.WriteHeader(&tar.Header{Name: "GeoLite2-City_20300101/" + member, Size: int64(len(content))}) // Write repeats its error
		testkit.Must(w.Write(content))
	}
	_ = w.Close() // it writes to memory
	return out.Bytes()
}

type world struct {
	*Service
	t   *testing.T
	now time.Time
}

func start(t *testing.T) *world {
	t.Parallel()
	db := testkit.Get(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "edgehop.db")))(t)
	t.Cleanup(func() { testkit.OK(t, db.Close()) })
	w := &world{t: t, now: time.Date(2030, time.March, 5, 0, 0, 0, 0, time.UTC)}
	w.open(db)
	return w
}

func (w *world) open(db store.Store) {
	w.Service = testkit.Get(Open(w.t.Context(), Config{
		Store: db, Assets: testkit.Must(assets.Open(w.t.TempDir(), func() {})), Dir: w.t.TempDir(), HTTP: new(http.Client),
		Now: func() time.Time { return w.now }, Log: slog.New(slog.DiscardHandler),
	}))(w.t)
}

func (w *world) state() *State { return testkit.Get(w.State(w.t.Context()))(w.t) }

func (w *world) pieces() int {
	return len(testkit.Must(store.GeoIPPieces.All(w.t.Context(), w.config.Store)))
}

func (w *world) wantOffered(file []byte) {
	w.t.Helper()
	testkit.OK(w.t, w.state().Asset.Verify(geoiptest.File(w.t, file)))
}

func TestEveryPackingIsTakenAndOldPiecesAreClearedAway(t *testing.T) {
	w := start(t)
	file := database("Porto")
	for _, body := range [][]byte{file, gzipped(file), archived("City.mmdb", file), gzipped(archived("City.mmdb", file))} {
		testkit.Equal(t, testkit.Get(w.Upload(t.Context(), admin, bytes.NewReader(body)))(t).File.Cities, true)
		w.wantOffered(file)
	}
	w.sweep(t.Context(), w.state())
	testkit.Equal(t, w.pieces(), 6)
	w.now = w.now.Add(2 * keepUnused)
	w.sweep(t.Context(), w.state())
	testkit.Equal(t, w.pieces(), 3)
	w.open(w.config.Store)
	w.wantOffered(file)
}

func TestABadFileIsRefusedAndTheOldOneStays(t *testing.T) {
	w := start(t)
	file := database("Porto")
	testkit.Must(w.Upload(t.Context(), admin, bytes.NewReader(file)))
	packed := gzipped(archived("City.mmdb", file))
	wrongSum := slices.Clone(packed)
	wrongSum[len(wrongSum)-6]++
	damaged := geoiptest.Database(geoiptest.City("PT", "Norte", "Porto"))
	copy(damaged[3:], "\xff\xff\xff") // the upper half of the addresses now leads past the file's end
	for _, c := range []struct {
		says string
		body []byte
	}{
		{"not a whole mmdb", nil}, {"not a whole mmdb", file[:len(file)/2]}, {"unexpected EOF", packed[:len(packed)/2]}, {"checksum", wrongSum},
		{"damaged", damaged}, {"no .mmdb file", archived("blocks.csv", file)}, {"no country", geoiptest.Database(geoiptest.Fields{"asn": geoiptest.Text("AS1")})},
	} {
		if _, err := w.Upload(t.Context(), admin, bytes.NewReader(c.body)); problem.KindOf(err) != InvalidFile || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got error %v, want %q", err, c.says)
		}
	}
	_, err := unpack(io.Discard, bytes.NewReader(packed), store.PartBytes)
	testkit.Equal(t, problem.KindOf(err), problem.TooLarge)
	w.wantOffered(file)
	testkit.Equal(t, w.pieces(), 3)
}

func TestALostPieceDoesNotStopANodeFromStarting(t *testing.T) {
	w := start(t)
	file := testkit.Must(w.Upload(t.Context(), admin, bytes.NewReader(database("Porto")))).File
	w.discard(t.Context(), file)
	w.open(w.config.Store)
	testkit.Equal(t, w.state().Failure, errPiecesLost.Error())
	testkit.Equal(t, len(w.config.Assets.Current()), 0)
}

func TestASubscriptionIsRefreshedWhenDueAndKeepsItsSecret(t *testing.T) {
	w := start(t)
	var city atomic.Pointer[string]
	mirror := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		testkit.Equal(t, r.Header.Get("Authorization")+r.Referer(), "")
		if *city.Load() == "" {
			out.WriteHeader(http.StatusTooManyRequests)
			return
		}
		out.Header().Set("ETag", `"`+*city.Load()+`"`)
		http.ServeContent(out, r, "", time.Time{}, bytes.NewReader(gzipped(database(*city.Load()))))
	}))
	defer mirror.Close()
	maker := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		_, key, _ := r.BasicAuth()
		testkit.Equal(t, key+r.URL.Path, "sesame/city-2030-03.gz")
		http.Redirect(out, r, mirror.URL, http.StatusFound)
	}))
	defer maker.Close()
	after := func(wait time.Duration, serves string) *State {
		city.Store(&serves)
		w.now = w.now.Add(wait)
		testkit.Get(w.doDue(t.Context()))(t)
		return w.state()
	}

	city.Store(new("Porto"))
	first := testkit.Get(w.Subscribe(t.Context(), admin, strings.Replace(maker.URL, "//", "//7:sesame@", 1)+"/city-{month}.gz", ""))(t)
	testkit.Equal(t, first.Source(), maker.URL)
	testkit.Equal(t, after(23*time.Hour, "Braga").Asset, first.Asset)
	testkit.Equal(t, after(time.Hour, "Porto").Asset, first.Asset)
	failed := after(24*time.Hour, "")
	testkit.Equal(t, failed.Subscription.Failure, maker.URL+" answered 429 Too Many Requests")
	testkit.Equal(t, failed.Asset, first.Asset)
	testkit.Equal(t, after(firstRetry, "Braga").Subscription.Failure, "")
	w.wantOffered(database("Braga"))

	log := testkit.Must(w.config.Store.AuditLog(t.Context(), store.AuditPage{Oldest: true, Limit: 10}))
	testkit.Equal(t, len(log), 2)
	testkit.Equal(t, bytes.Contains(log[0].After, []byte("sesame")), false)
}

func FuzzUnpackingStaysWithinItsLimit(f *testing.F) {
	f.Add(gzipped(archived("a.mmdb", []byte("data"))))
	f.Fuzz(func(t *testing.T, body []byte) {
		const limit = 1 << 16
		if size, err := unpack(io.Discard, bytes.NewReader(body), limit); size > limit || err != nil && problem.KindOf(err) == "" {
			t.Errorf("got %d bytes and error %v", size, err)
		}
	})
}
