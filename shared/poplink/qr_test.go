package poplink

import "testing"

func TestTheQRMarkAloneIsCutFromAQuery(t *testing.T) {
	var buffer []byte
	for query, want := range map[string]string{
		"_qr": "", "_qr=": "", "_qr=1&a=b": "a=b", "a=%20&_qr&&b": "a=%20&&b", "a&_qr&_qr": "a", "_qr?fbclid=1": "fbclid=1",
		"": "", "qr=1": "qr=1", "a=_qr&": "a=_qr&", "my_qr&_qrs": "my_qr&_qrs",
	} {
		if got, marked := CutQRMark([]byte(query), &buffer); string(got) != want || marked != (query != want) {
			t.Errorf("%q gave %q and %t, want %q", query, got, marked, want)
		}
	}
}

func FuzzAQueryWithNoQRMarkIsUnchanged(f *testing.F) {
	f.Add("a=_qr&&")
	f.Fuzz(func(t *testing.T, query string) {
		if got, marked := CutQRMark([]byte(query), new([]byte)); !marked && string(got) != query {
			t.Errorf("%q became %q", query, got)
		}
	})
}
