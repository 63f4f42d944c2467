package replication

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/edgehop/edgehop/control/internal/outbound/location"
	"github.com/edgehop/edgehop/control/internal/store/sqldb"
	"github.com/edgehop/edgehop/shared/testkit"
)

var errDown = errors.New("the replica is down")

func TestAReplicaIsAlwaysOneMomentOfTheDatabase(t *testing.T) {
	t.Parallel()
	s := startServer(t, newReplicaURL(t), "ours")
	s.exactPages = 60
	s.sync()
	// Since the last sync that succeeded, the replica may be at any of these.
	moments := []string{s.digest()}
	unreliable := func(_ context.Context, content io.Reader, store func(io.Reader) error) error {
		switch s.random.IntN(8) {
		case 0:
			return errDown
		case 1:
			return errors.Join(store(content), errDown)
		default:
			return store(content)
		}
	}
	s.section.manifest.folder.meddle(unreliable)
	s.section.pages.meddle(unreliable)
	for range 40 {
		s.change(1 + s.random.IntN(40))
		moments = append(moments, s.digest())
		if s.Sync(t.Context()) == nil {
			moments = moments[len(moments)-1:]
		}
		if !slices.Contains(moments, restored(t, s.owner.Location.String())) {
			t.Fatal("the replica is at no moment since the last sync")
		}
	}
}

// changingReader changes the database as the first part of a file is read.
type changingReader struct {
	io.Reader
	change func()
}

func (r *changingReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	if r.change != nil {
		r.change()
		r.change = nil
	}
	return n, err
}

func TestChangesMadeWhileALargeFileIsSentFollowItBeforeItCounts(t *testing.T) {
	t.Parallel()
	s := startServer(t, newReplicaURL(t), "ours")
	s.exactPages = 200
	s.change(2000)
	var files int
	s.section.pages.meddle(func(_ context.Context, content io.Reader, store func(io.Reader) error) error {
		files++
		if files == 1 {
			content = &changingReader{Reader: content, change: func() { s.change(30) }}
		}
		return store(content)
	})
	s.sync()
	s.wantCopied()
}

func TestADatabaseThatChangesFasterThanItIsSentLeavesNoPileOfFiles(t *testing.T) {
	t.Parallel()
	s := startServer(t, newReplicaURL(t), "ours")
	s.sync()
	before := s.digest()
	s.exactPages = 1
	s.change(5)
	undo := s.section.pages.meddle(func(_ context.Context, content io.Reader, store func(io.Reader) error) error {
		return store(&changingReader{Reader: content, change: func() { s.change(5) }})
	})
	if err := s.Sync(t.Context()); !errors.Is(err, errOutpaced) {
		t.Fatalf("Sync = %v, want %v", err, errOutpaced)
	}
	if len(s.pageFiles()) != 1 || restored(t, s.owner.Location.String()) != before {
		t.Errorf("the replica has changed, and has %d files", len(s.pageFiles()))
	}
	undo()
	s.sync()
	s.wantCopied()
}

func TestMergesBoundTheFilesAndTheirSize(t *testing.T) {
	t.Parallel()
	s := startServer(t, newReplicaURL(t), "ours")
	s.change(300)
	for range mergeFiles + 10 {
		s.change(1)
		s.sync()
		s.mergeNow()
	}
	s.wantCopied()
	if files := len(s.pageFiles()); files > 12 {
		t.Errorf("the replica has %d files after a merge", files)
	}
	base := s.chain[0].span
	for range 12 {
		s.change(400)
		s.sync()
		s.mergeNow()
	}
	s.sync()
	s.wantCopied()
	if s.chain[0].span == base || len(s.pageFiles()) != len(s.chain) {
		t.Errorf("the first copy was never replaced, or %d files are kept for a chain of %d", len(s.pageFiles()), len(s.chain))
	}
}

func TestChangesAreCopiedAcrossRestartsOfTheLog(t *testing.T) {
	t.Parallel()
	s := startServer(t, newReplicaURL(t), "ours")
	s.sync()
	base := s.chain[0].span
	for range 5 {
		s.change(20)
		other, err := sql.Open("sqlite", s.path)
		testkit.OK(t, err)
		_, err = other.ExecContext(t.Context(), `PRAGMA wal_checkpoint(PASSIVE)`)
		testkit.OK(t, errors.Join(err, other.Close()))
	}
	refused := s.DB.Write(t.Context(), func(ctx context.Context, tx *sqldb.Tx) error {
		return errors.Join(tx.Add(ctx, "rows", 1000, "never committed"), errDown)
	})
	if refused == nil {
		t.Fatal("the write was committed")
	}
	s.sync()
	s.wantCopied()
	if s.chain[0].span != base {
		t.Error("a checkpoint had the whole database sent again")
	}
}

func TestWhatAnotherProgramWritesIsCopiedToo(t *testing.T) {
	t.Parallel()
	s := startServer(t, newReplicaURL(t), "ours")
	s.change(200)
	s.sync()
	other, err := sql.Open("sqlite", s.path)
	testkit.OK(t, err)
	_, err = other.ExecContext(t.Context(), `DELETE FROM rows WHERE id % 2 = 0; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	testkit.OK(t, errors.Join(err, other.Close()))
	s.sync()
	s.wantCopied()
}

func TestAReplicaThatLosesFilesIsFilledAgain(t *testing.T) {
	t.Parallel()
	losses := map[string]func(*server) error{
		"all": func(s *server) error { return os.RemoveAll(s.owner.Location.Dir) },
		"one": func(s *server) error {
			s.sweeper.sweptAt = time.Time{}
			return os.Remove(s.pageFiles()[0])
		},
	}
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			s := startServer(t, newReplicaURL(t), "ours")
			s.change(20)
			s.sync()
			testkit.OK(t, lose(s))
			s.change(1)
			if err := s.Sync(t.Context()); !errors.Is(err, errFilesLost) {
				t.Fatalf("Sync = %v, want %v", err, errFilesLost)
			}
			s.sync()
			s.wantCopied()
		})
	}
}

func TestAnotherInstallationWritesNothing(t *testing.T) {
	t.Parallel()
	url := newReplicaURL(t)
	ours := startServer(t, url, "ours")
	ours.change(10)
	ours.sync()
	testkit.OK(t, ours.owner.WriteLedger(t.Context(), []byte("ours")))

	other := startServer(t, url, "other")
	clicks, err := other.owner.CopyClicks(t.Context(), other.Source)
	testkit.OK(t, err)
	for _, err := range []error{other.Sync(t.Context()), clicks.Sync(t.Context()), other.owner.WriteLedger(t.Context(), []byte("other"))} {
		if !errors.Is(err, ErrOtherInstallation) {
			t.Errorf("got %v, want ErrOtherInstallation", err)
		}
	}
	ours.wantCopied()
	ledger, err := ours.owner.ReadLedger(t.Context())
	if string(ledger) != "ours" || len(ours.pageFiles()) != 1 {
		t.Errorf("the ledger is %q, %v, and there are %d files", ledger, err, len(ours.pageFiles()))
	}
}

func TestARestoredDatabaseTakesOverAndSetsTheNewerCopyAside(t *testing.T) {
	t.Parallel()
	url := newReplicaURL(t)
	first := startServer(t, url, "ours")
	first.change(50)
	first.sync()
	newer := first.digest()

	second := startServer(t, url, "ours")
	second.change(5)
	second.sync()
	first.change(1)
	if err := first.Sync(t.Context()); !errors.Is(err, errTakenOver) {
		t.Errorf("the first server's Sync = %v, want %v", err, errTakenOver)
	}
	second.restart()
	second.sync()
	second.wantCopied()
	if restored(t, url+"?aside=1") != newer {
		t.Error("the newer copy was not kept")
	}
	if files := len(second.pageFiles()); files != 2 {
		t.Errorf("the replica has %d files, want one for each copy", files)
	}
}

func TestADatabaseThatWentBackInItsOwnFolderSetsTheNewerCopyAside(t *testing.T) {
	t.Parallel()
	url := newReplicaURL(t)
	s := startServer(t, url, "ours")
	s.head = 50
	s.change(50)
	s.sync()
	newer := s.digest()
	s.head = 10
	s.change(10)
	s.restart()
	s.sync()
	s.wantCopied()
	if restored(t, url+"?aside=1") != newer {
		t.Error("the newer copy was not kept")
	}
}

func TestCopiesAreSetAsideForAWeekAndOnlyAFew(t *testing.T) {
	var m *manifest
	now := time.Now()
	for range 2 * mostAside {
		m = m.succeed("ours", dbCopy{At: now}, true)
	}
	if len(m.Aside) != mostAside {
		t.Errorf("%d copies are aside, want %d", len(m.Aside), mostAside)
	}
	if left := m.succeed("ours", dbCopy{At: now.Add(asideFor)}, false).Aside; len(left) != 0 {
		t.Errorf("%d copies are aside after a week", len(left))
	}
}

func TestADamagedReplicaGivesNoDatabase(t *testing.T) {
	t.Parallel()
	damages := map[string]func(path string) error{
		"missing": os.Remove,
		"short":   func(path string) error { return os.Truncate(path, 500) },
		"changed": func(path string) error {
			data, err := os.ReadFile(path)
			data[len(data)/2] ^= 1
			return errors.Join(err, os.WriteFile(path, data, 0o600))
		},
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t, newReplicaURL(t), "ours")
			s.sync()
			s.change(20)
			s.sync()
			testkit.OK(t, damage(s.pageFiles()[1]))
			dir := t.TempDir()
			_, err := s.owner.FetchLinks(t.Context(), filepath.Join(dir, "restored.db"))
			left, _ := os.ReadDir(dir)
			if err == nil || len(left) > 0 {
				t.Errorf("FetchLinks = %v, and left %v", err, left)
			}
		})
	}
}

func TestAFetchedDatabaseIsForItsOwnerAlone(t *testing.T) {
	t.Parallel()
	s := startServer(t, newReplicaURL(t), "ours")
	s.sync()
	path := filepath.Join(t.TempDir(), "restored.db")
	_, err := s.owner.FetchLinks(t.Context(), path)
	testkit.OK(t, err)
	for _, path := range []string{path, s.pageFiles()[0]} {
		info, err := os.Stat(path)
		testkit.OK(t, err)
		if info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestACallToAReplicaThatHangsEndsAndOnlyOneIsLeftHanging(t *testing.T) {
	location := Location{Location: location.Location{Dir: t.TempDir()}}
	synctest.Test(t, func(t *testing.T) {
		ledger, err := openObject(location, "ledger")
		testkit.OK(t, err)
		hanging := make(chan struct{}, 2)
		released := make(chan struct{})
		defer close(released)
		ledger.folder.meddle(func(context.Context, io.Reader, func(io.Reader) error) error {
			hanging <- struct{}{}
			<-released
			return errDown
		})
		for range 2 {
			if err := ledger.write(t.Context(), nil); !errors.Is(err, errNoAnswer) {
				t.Errorf("write = %v, want %v", err, errNoAnswer)
			}
		}
		if len(hanging) != 1 {
			t.Errorf("%d calls are hanging", len(hanging))
		}
	})
}

func TestTheLedgerComesBackAsItWasWritten(t *testing.T) {
	replica, err := Open(newReplicaURL(t))
	testkit.OK(t, err)
	if ledger, err := replica.ReadLedger(t.Context()); ledger != nil || err != nil {
		t.Fatalf("an empty replica gave %q, %v", ledger, err)
	}
	for _, size := range []int{100_000, objectPageSize - lengthBytes, objectPageSize, 1} {
		want := []byte(strings.Repeat("x", size))
		testkit.OK(t, Owned{Replica: replica}.WriteLedger(t.Context(), want))
		if got, err := replica.ReadLedger(t.Context()); !bytes.Equal(got, want) {
			t.Errorf("%d bytes came back as %d, %v", size, len(got), err)
		}
	}
}

func FuzzDecodeObject(f *testing.F) {
	encoded, err := encodeObject([]byte("a ledger"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(encoded)
	f.Add(encoded[:len(encoded)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := decodeObject(data)
		if err == nil && len(value) > maxObjectBytes+objectPageSize {
			t.Errorf("got %d bytes", len(value))
		}
	})
}
