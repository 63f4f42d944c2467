package click

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/property"
)

func keyOf(c Click) string { return fmt.Sprint("é", c.Link) }

func encode(h Header, clicks ...Click) []byte {
	var b Builder
	for _, c := range clicks {
		b.Add(&c, []byte(keyOf(c)))
	}
	return b.Finish(h)
}

func sealed(body string) []byte {
	return binary.BigEndian.AppendUint32([]byte(body), crc32.ChecksumIEEE([]byte(body)))
}

func wantBatch(t rapid.TB, data []byte, h Header, clicks ...Click) {
	t.Helper()
	b, err := Decode(data)
	if err != nil || b.Header != h || b.Len() != len(clicks) {
		t.Fatalf("got %+v and error %v", b, err)
	}
	for i, want := range clicks {
		if b.At(i) != want || b.Key(i) != keyOf(want) {
			t.Fatalf("click %d is %+v on %q, want %+v", i, b.At(i), b.Key(i), want)
		}
	}
}

var (
	frozenHeader = Header{Boot: math.MaxUint64, Number: 2, Dropped: 3}
	frozenClicks = []Click{
		{Time: 1893456000123, Link: 7, Agent: Agent{Device: "mobile", OS: "iOS", Browser: "Safari"}, Referrer: "news.example", Country: "PT"},
		{Time: 1893456000100, Link: 1 << 42, Agent: Agent{Bot: true}},
	}
)

func TestAVersion1BatchKeepsOpening(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.batch")
	if err != nil {
		t.Fatal(err)
	}
	wantBatch(t, data, frozenHeader, frozenClicks...)
}

func TestABatchWithPlacesCampaignsAndVisitorsKeepsOpening(t *testing.T) {
	detailed := Click{
		Time: 1893456000123, Link: 7, Owner: 3, Agent: Agent{Device: "mobile", App: "Instagram"}, Country: "PT", Region: "Norte", City: "Porto",
		UTMSource: "poster", UTMMedium: "print", UTMCampaign: "spring", QR: true, Visitor: 0xa1b2c3d4e5f6,
	}
	data, err := os.ReadFile("testdata/detailed.batch")
	if err != nil {
		t.Fatal(err)
	}
	wantBatch(t, data, frozenHeader, detailed, frozenClicks[1])
}

func TestClicksComeBackAsTheyWereAdded(t *testing.T) {
	name := rapid.StringN(0, 2, -1)
	clicks := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Click {
		return Click{
			Time: rapid.Int64().Draw(t, "time"), Link: rapid.Uint64Max(maxNumber).Draw(t, "link"), Referrer: name.Draw(t, "referrer"), Country: name.Draw(t, "country"),
			Destination: name.Draw(t, "destination"),
			Agent:       Agent{rapid.Bool().Draw(t, "bot"), name.Draw(t, "device"), name.Draw(t, "os"), name.Draw(t, "browser"), name.Draw(t, "app")},
			City:        name.Draw(t, "city"), Region: name.Draw(t, "region"),
			UTMSource: name.Draw(t, "source"), UTMMedium: name.Draw(t, "medium"), UTMCampaign: name.Draw(t, "campaign"),
			QR: rapid.Bool().Draw(t, "qr"), Visitor: rapid.Uint64Max(1<<48-1).Draw(t, "visitor"),
		}
	}))
	property.Check(t, func(t *rapid.T) {
		want, owners := clicks.Draw(t, "clicks"), rapid.Uint64Range(1, 5).Draw(t, "owners")
		for i := range want {
			want[i].Owner = want[i].Link % owners
		}
		wantBatch(t, encode(frozenHeader, want...), frozenHeader, want...)
	})
}

func TestOwnersDoNotLeakIntoABuildersNextBatch(t *testing.T) {
	var b Builder
	for _, c := range []Click{{Link: 1, Owner: 7}, {Link: 1}, {Link: 2, Owner: 8}} {
		b.Add(&c, []byte(keyOf(c)))
		wantBatch(t, b.Finish(frozenHeader), frozenHeader, c)
	}
}

// named is a click with one name in every text.
func named(name string) Click {
	return Click{
		Agent: Agent{false, name, name, name, name}, Referrer: name, Country: name, Destination: name,
		City: name, Region: name, UTMSource: name, UTMMedium: name, UTMCampaign: name,
	}
}

func TestAFullBatchFitsAndIsReadable(t *testing.T) {
	var b Builder
	for _, size := range []struct{ name, key int }{{0, 0}, {5, 7}, {0, poplink.MaxSpelling}, {2 * MaxName, poplink.MaxSpelling}} {
		for i := 0; !b.Full(); i++ {
			name := fmt.Sprintf("%05d%*s", i, size.name, "")[:size.name]
			c := named(name)
			c.Time = int64(i%2) << 62
			c.Link = maxNumber - uint64(i)
			c.Owner = maxNumber
			c.Bot = true
			c.QR = true
			c.Visitor = 1
			b.Add(&c, make([]byte, size.key))
		}
		data := b.Finish(frozenHeader)
		if _, err := Decode(data); err != nil || len(data) >= MaxBytes {
			t.Errorf("%+v: %d bytes, and error %v", size, len(data), err)
		}
	}
}

func TestNamesAreMendedAndCut(t *testing.T) {
	wantBatch(t, encode(frozenHeader, named("a\xffb"), named(strings.Repeat("é", MaxName))), frozenHeader, named("ab"), named(strings.Repeat("é", MaxName/2)))
}

func TestDamageAnywhereIsNoticed(t *testing.T) {
	data := encode(frozenHeader, frozenClicks...)
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		if _, err := Decode(flipped); !errors.Is(err, ErrDamaged) || Intact(data[:i]) {
			t.Errorf("damage at byte %d passed", i)
		}
	}
}

func TestDecodeSaysWhyItRefusesABatch(t *testing.T) {
	for body, says := range map[string]string{
		"\x02\xa0": "version 2", "\x01\xa1": "decode", "\x01\xa0": "out of range",
		"\x01\xa2\x02\x01\x04\x81\x07": "keys", "\x01\xa2\x02\x01\x09\x81\x07": "column",
		"\x01\xa2\x02\x01\x0e\x81\x07": "owners", "\x01\xa2\x02\x01\x16\x41\x07": "visitors",
	} {
		if _, err := Decode(sealed(body)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gave %v, want %q", body, err, says)
		}
	}
}

func FuzzADecodedBatchCanBeReadThrough(f *testing.F) {
	data := encode(frozenHeader, frozenClicks...)
	f.Add(string(data[:len(data)-crc32.Size]))
	f.Fuzz(func(t *testing.T, body string) {
		b, err := Decode(sealed(body))
		for i := 0; err == nil && i < b.Len(); i++ {
			if c := b.At(i); len(c.Referrer) > MaxName || !utf8.ValidString(b.Key(i)) {
				t.Errorf("got %+v on %q", c, b.Key(i))
			}
		}
	})
}
