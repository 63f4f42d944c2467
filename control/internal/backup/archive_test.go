package backup

import (
	"bytes"
	"log/slog"
	"os"
	"testing"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	rawscan "github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/shared/testkit"
)

// golden3 is what backUpWithRawClicks made when format 3 was new.
const golden3 = "testdata/version3.backup"

func (s *site) archiveIn(dir string) *archive.Archive {
	return archive.New(archive.Config{Store: s.Clicks, Inbox: s.inbox(), Files: objects.Folder(dir), Now: now, Log: slog.New(slog.DiscardHandler)})
}

// backUpWithRawClicks has four clicks in files of the first release, four in a newer file, and one in the inbox.
func backUpWithRawClicks(t *testing.T) (*site, *archive.Archive, []byte) {
	s := furnished(t)
	dir := t.TempDir()
	raw := s.archiveIn(dir)
	testkit.OK(t, raw.Write(t.Context()), os.CopyFS(dir, os.DirFS("../clicks/archive/testdata/version1")))
	s.deliver(3, 0)
	var file bytes.Buffer
	testkit.OK(t, New(Config{Store: s.Store, Clicks: s.Clicks, Archive: raw, Now: now}).Write(t.Context(), access.Job("test"), &file))
	return s, raw, file.Bytes()
}

func TestABackupOfFormat3RestoresWholeAndCountsItsRawClicks(t *testing.T) {
	source, raw, fresh := backUpWithRawClicks(t)
	list := func(a *archive.Archive) []archive.Click {
		return testkit.Get(a.List(t.Context(), rawscan.Selection{}, "", 100))(t).Clicks
	}
	for _, file := range [][]byte{testkit.Get(os.ReadFile(golden3))(t), fresh} {
		testkit.Equal(t, testkit.Get(Check(t.Context(), bytes.NewReader(file), nil))(t).RawClicks, 9)
		restored := open(t, "")
		dir := t.TempDir()
		target := restored.target()
		target.Archive = objects.Folder(dir)
		testkit.Equal(t, testkit.Get(target.Restore(t.Context(), testkit.Get(NewReader(bytes.NewReader(file)))(t)))(t).RawClicks, 9)

		got, want := restored.holdings(), source.holdings()
		got.Secrets, got.ACMEKey = want.Secrets, want.ACMEKey // which were made at random
		wantAlike(t, got, want)
		clicks := list(restored.archiveIn(dir))
		testkit.Equal(t, len(clicks), 9)
		testkit.Equal(t, clicks, list(raw))
	}
}
