// Package zonefile reads the static DNS records of a short domain.
package zonefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// Limits for one domain. They leave room for several DKIM keys.
const (
	MaxBytes   = 8 << 10
	MaxRecords = 50
)

const defaultTTL = 300

// Parse reads TXT, MX and CAA records in the syntax of RFC 1035. Names are relative to domain, which has no final dot,
// and come back in lower case. Records of one name and type get the least of their TTLs, and repeats are dropped.
func Parse(domain, text string) ([]dns.RR, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the records are over %d bytes", MaxBytes)
	}
	origin := domain + "."
	parser := dns.NewZoneParser(strings.NewReader(text+"\n"), origin, "")
	parser.SetDefaultTTL(defaultTTL)
	var records []dns.RR
	for record, ok := parser.Next(); ok; record, ok = parser.Next() {
		if len(records) == MaxRecords {
			return nil, fmt.Errorf("there are over %d records", MaxRecords)
		}
		record.Header().Name = strings.ToLower(record.Header().Name)
		if err := check(origin, record); err != nil {
			return nil, fmt.Errorf("record %d: %w", len(records)+1, err)
		}
		records = append(records, record)
	}
	if err := parser.Err(); err != nil {
		return nil, fmt.Errorf(`%s; a line is a name, a type and a value, such as: @ TXT "v=spf1 -all"`, strings.TrimPrefix(err.Error(), "dns: "))
	}
	return tidy(records), nil
}

func check(origin string, record dns.RR) error {
	h := record.Header()
	switch {
	case h.Name == "":
		return errors.New("it has no name: start the line with @ for the domain itself")
	case h.Class != dns.ClassINET || !slices.Contains([]uint16{dns.TypeTXT, dns.TypeMX, dns.TypeCAA}, h.Rrtype):
		return fmt.Errorf("it is %s %s, and only IN TXT, MX and CAA can be set", dns.Class(h.Class), dns.Type(h.Rrtype))
	case !dns.IsSubDomain(origin, h.Name):
		return fmt.Errorf("%s is outside %s", h.Name, origin)
	case strings.HasSuffix(h.Name, origin+origin):
		return fmt.Errorf("its name comes to %s: end a whole name with a dot, or write @", h.Name)
	case strings.ContainsAny(h.Name, `*\`):
		return errors.New("a name cannot have a wildcard or an escape")
	}
	if _, err := dns.PackRR(record, make([]byte, 2*MaxBytes), 0, nil, false); err != nil {
		return err
	}
	if h.Rdlength == 0 {
		return errors.New("it has no value")
	}
	return nil
}

func tidy(records []dns.RR) (kept []dns.RR) {
	for _, record := range records {
		h := record.Header()
		for _, other := range records {
			if other.Header().Name == h.Name && other.Header().Rrtype == h.Rrtype {
				h.Ttl = min(h.Ttl, other.Header().Ttl)
			}
		}
		if !slices.ContainsFunc(kept, func(earlier dns.RR) bool { return dns.IsDuplicate(earlier, record) }) {
			kept = append(kept, record)
		}
	}
	return kept
}
