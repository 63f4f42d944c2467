package peers

import (
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

var (
	feedKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	quiet   = slog.New(slog.DiscardHandler)
)

func newWatch(t *testing.T, name string) (*Watch, wire.Member) {
	t.Helper()
	key := testkit.Get(OpenKey(filepath.Join(t.TempDir(), "peer.key"), quiet))(t)
	w := New(Config{Name: name, Key: key, Certified: func(time.Time) keyring.Names { return keyring.Names{name + ".example"} }, Log: quiet})
	w.Begin(func() (wire.Progress, wire.Proof) { return at(1), wire.Proof{} })
	return w, wire.Member{Name: name, Contact: wire.Contact{Key: [32]byte(key.PublicKey().Bytes())}}
}

func at(seq uint64) wire.Progress {
	return wire.Progress{Position: wire.Position{Term: 7, Seq: seq}, Loaded: true}
}

func TestOnlyAPoPOnTheRosterIsAnsweredAndNoReplyCanBePlayedAgain(t *testing.T) {
	lis, lisMember := newWatch(t, "lis")
	nrt, nrtMember := newWatch(t, "nrt")
	stranger, _ := newWatch(t, "nrt")
	lis.SetRoster([]wire.Member{lisMember, nrtMember})
	ask := func(from *Watch) (c channel, question, reply []byte) {
		c = testkit.Must(newChannel(from.config.Key, lisMember.Contact.Key, "nrt", "lis"))
		question = c.sealQuestion(new(wire.HealthQuestion))
		return c, question, lis.Answer(append([]byte(questionPath+"nrt/"), question...))
	}
	c, question, reply := ask(nrt)
	testkit.Alike(t, testkit.Get(c.openReply(question, reply))(t).Certified, []string{"lis.example"})
	if _, err := c.openReply(c.sealQuestion(new(wire.HealthQuestion)), reply); err == nil {
		t.Error("an old reply passed for a new question's")
	}
	_, _, reply = ask(stranger)
	testkit.Alike(t, reply, nil)
	lis.SetRoster([]wire.Member{lisMember})
	_, _, reply = ask(nrt)
	testkit.Alike(t, reply, nil)
}

func TestAPoPIsBehindOnlyWhatALivePeerHas(t *testing.T) {
	now := time.Now()
	ahead := milestone{position: at(9).Position, at: 100}
	blocks := wire.Asset{Name: wire.AssetManual, Term: 7, Revision: 2, Hash: wire.Hash{2}}
	withBlocks := at(9)
	withBlocks.Assets = []wire.Asset{blocks}
	following := at(8)
	following.Following = true
	for name, c := range map[string]struct {
		own, peer wire.Progress
		proven    milestone
		silence   time.Duration
		want      Condition
	}{
		"level":                          {own: at(9), peer: at(9), proven: ahead, want: Healthy},
		"a change short":                 {own: at(8), peer: at(9), proven: ahead, want: Behind},
		"a block short":                  {own: at(9), peer: withBlocks, proven: milestone{position: ahead.position, blocks: blocks}, want: Behind},
		"in an earlier term":             {own: wire.Progress{Position: wire.Position{Term: 8, Seq: 50}, At: 99, Loaded: true}, peer: at(9), proven: ahead, want: Behind},
		"in a later term":                {own: wire.Progress{Position: wire.Position{Term: 6, Seq: 1}, At: 101, Loaded: true}, peer: at(9), proven: ahead, want: Healthy},
		"briefly, on the feed":           {own: following, peer: at(9), proven: ahead, want: Healthy},
		"of a peer that has since died":  {own: at(8), peer: at(9), proven: ahead, silence: deadAfter, want: Healthy},
		"of a peer that has no proof":    {own: at(8), peer: at(9), want: Healthy},
		"of a peer that lacks it itself": {own: at(8), peer: at(8), proven: ahead, want: Healthy},
	} {
		var own, peer record
		own.take(outcome{health: &wire.Health{Progress: c.own}}, now)
		peer.take(outcome{health: &wire.Health{Progress: c.peer}, milestone: c.proven}, now.Add(-c.silence))
		judge([]*record{&own, &peer}, now)
		if got := own.condition(wire.Placement{}, now); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAProofThatTheControlPlaneDidNotSignProvesNothing(t *testing.T) {
	forged := wire.Proof{Checkpoint: &wire.Checkpoint{Position: at(99).Position, Signature: make([]byte, ed25519.SignatureSize)}}
	testkit.Alike(t, proven(feedKey.Public().(ed25519.PublicKey), forged) == milestone{}, true)
}

func TestOneLostAnswerIsNoDeathButARefusalIs(t *testing.T) {
	now := time.Now()
	var r record
	r.take(outcome{health: &wire.Health{Progress: at(1)}}, now)
	r.take(outcome{}, now.Add(Timeout))
	testkit.Alike(t, r.condition(wire.Placement{}, now.Add(Timeout)), Healthy)
	testkit.Alike(t, r.condition(wire.Placement{}, now.Add(deadAfter)), Dead)
	r.take(outcome{refused: true}, now)
	testkit.Alike(t, r.condition(wire.Placement{}, now), Dead)
}

func TestAPeerIsAskedOnlyAtAddressesThatAnAdminGave(t *testing.T) {
	m := wire.Member{Contact: wire.Contact{HTTPPort: 8080, Host: "10.0.0.5"}}
	testkit.Alike(t, len(endpoints(m)), 0)
	m.Placement.Addresses = []string{"192.0.2.1"}
	testkit.Alike(t, fmt.Sprint(endpoints(m)), "[192.0.2.1:8080 192.0.2.1:80]")
	m.Contact.Host = "127.0.0.1"
	m.Placement.Addresses = []string{"127.0.0.2"}
	testkit.Alike(t, fmt.Sprint(endpoints(m)), "[127.0.0.2:8080 127.0.0.1:8080]")
}
