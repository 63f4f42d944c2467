package stats

import (
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/problem"
)

func FuzzAQueryIsARangeOrARefusal(f *testing.F) {
	f.Add("7d", "", "Asia/Kolkata")
	f.Add("0000-01-01", "9999-12-31", "Etc/GMT 5")
	f.Add("2024-03-10T02:30:00 05:45", "1969-12-31", "../UTC")
	f.Add("9999-12-31", "", "")
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, from, to, zone string) {
		s, err := Query{From: from, To: to, Zone: zone}.Window(now)
		if err != nil && problem.KindOf(err) != problem.InvalidRequest || err == nil && (s.From < 0 || s.From >= s.To || s.From.Start().After(now)) {
			t.Errorf("got %+v and error %v", s.Span, err)
		}
	})
}
