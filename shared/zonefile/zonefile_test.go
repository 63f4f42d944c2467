package zonefile

import (
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/shared/testkit"
)

const sample = `; mail
@ 60 MX 10 mail.example.net.
@ 600 MX 20 spare
@ 60 MX 10 mail.example.net.
_DMARC 300 TXT "v=DMARC1;" " p=reject"
sho.example. 300 IN CAA 0 issue "letsencrypt.org"`

func TestRecordsAreReadAsAZoneFileHasThem(t *testing.T) {
	var lines []string
	for _, record := range testkit.Get(Parse("sho.example", sample))(t) {
		lines = append(lines, strings.Join(strings.Fields(record.String()), " "))
	}
	testkit.Equal(t, lines, []string{
		"sho.example. 60 IN MX 10 mail.example.net.", "sho.example. 60 IN MX 20 spare.sho.example.",
		`_dmarc.sho.example. 300 IN TXT "v=DMARC1;" " p=reject"`, `sho.example. 300 IN CAA 0 issue "letsencrypt.org"`,
	})
}

func TestARefusalNamesItsCause(t *testing.T) {
	for text, says := range map[string]string{
		"@ A 192.0.2.1":                 "only IN TXT, MX and CAA",
		`@ CH TXT "x"`:                  "only IN",
		`other.example. TXT "x"`:        "outside sho.example.",
		`sho.example TXT "x"`:           "end a whole name with a dot",
		`* TXT "x"`:                     "wildcard",
		"@ MX ten mail":                 "line: 1",
		"$INCLUDE records.txt":          "not allowed",
		`$GENERATE 1-60000 n$ TXT "x"`:  "over 50 records",
		strings.Repeat(";", MaxBytes+1): "over 8192 bytes",
	} {
		if _, err := Parse("sho.example", text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.40q: got error %v, want %q", text, err, says)
		}
	}
}

func FuzzWhatIsTakenCanBeSent(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		records, err := Parse("sho.example", text)
		if err != nil {
			return
		}
		testkit.OK(t, new(dns.Msg).Unpack(testkit.Get((&dns.Msg{Answer: records}).Pack())(t)))
	})
}
