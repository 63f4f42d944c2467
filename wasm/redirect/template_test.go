package redirect_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/redirect"
)

func decide(b abi.Behaviour, destination, visit string) abi.Decision {
	path, query, _ := strings.Cut(visit, "?")
	request := &abi.Request{Destination: []byte(destination), Path: []byte(path), Query: []byte(query), Behaviour: b.Bytes()}
	return redirect.Decide(request, make([]byte, abi.MaxLocation))
}

func TestATemplateIsFilledWithEachPartEscapedForWhereItStands(t *testing.T) {
	for _, c := range []struct{ template, visit, want string }{
		{"https://t.example/browse/PROJ-{1}", "/123", "https://t.example/browse/PROJ-123"},
		{"https://t.example/{2}/{1}/{1}", "/a/b/c", "https://t.example/b/a/a"},
		{"https://t.example/{path}", "/a//b/", "https://t.example/a//b/"},
		{"https://t.example/{path}", "//other.example/", "https://t.example//other.example/"},
		{"https://t.example/x{1}y{9}", "", "https://t.example/xy"},
		{"https://t.example/{1}/{2}", "/a%2Fb/%C3%A4", "https://t.example/a%2Fb/%C3%A4"},
		{"https://t.example/{1}", "/100%;{1}", "https://t.example/100%25%3B%7B1%7D"},
		{"https://t.example/{path}", "/v1..2/...", "https://t.example/v1..2/..."},
		{"https://t.example?q={path}&k=1", "/C++&k=2/../%20", "https://t.example?q=C%2B%2B%26k%3D2%2F..%2F%20&k=1"},
		{"https://t.example/#/{path}", "/a/b&c", "https://t.example/#/a/b%26c"},
		{"https://t.example/{0}{10}{Path}{{1}}", "/a", "https://t.example/{0}{10}{Path}{a}"},
		{"https://{1}.example/{1}", "/a", "https://{1}.example/a"},
		{"myapp://item/{1}", "/7", "myapp://item/7"},
		{"tel:{1}", "/+351,1", "tel:+351%2C1"},
		{"myapp:{path}", "///host", "myapp:%2F%2Fhost"},
		{"mailto:{1}@t.example?subject={2}", "/a@b/c", "mailto:a%40b@t.example?subject=c"},
	} {
		if d := decide(abi.Behaviour{Template: true}, c.template, c.visit); string(d.Location) != c.want {
			t.Errorf("%s with %s gave %d %s, want %s", c.template, c.visit, d.Status, d.Location, c.want)
		}
	}
}

func TestATemplateRefusesToLeaveItsPathOrOutgrowADecision(t *testing.T) {
	for _, c := range []struct {
		template, visit string
		want            uint16
	}{
		{"https://t.example/a/{1}/b", "/..", http.StatusNotFound},
		{"https://t.example/a/{path}", "/x/%2e%2E/y", http.StatusNotFound},
		{"https://t.example/a/{1}", "/..%2Fadmin", http.StatusNotFound},
		{"https://t.example/a/{1}", "/..%5cadmin", http.StatusNotFound},
		{"https://t.example/a/{1}{2}", "/./.", http.StatusNotFound},
		{"https://t.example/a/.{1}", "/.", http.StatusNotFound},
		{"https://t.example/" + strings.Repeat("{1}", 10_000), "/" + strings.Repeat("x", 16_000), http.StatusRequestURITooLong},
	} {
		if d := decide(abi.Behaviour{Template: true}, c.template, c.visit); d.Status != c.want || len(d.Location) > 0 {
			t.Errorf("%.40s with %.40s gave %d %.80s, want %d", c.template, c.visit, d.Status, d.Location, c.want)
		}
	}
}

func TestForwardingLeavesPlaceholdersAndAppsTheirMeaning(t *testing.T) {
	forwarding := abi.Behaviour{ForwardPath: true, ForwardQuery: true}
	both := abi.Behaviour{ForwardPath: true, ForwardQuery: true, Template: true}
	for _, c := range []struct {
		behaviour                abi.Behaviour
		destination, visit, want string
	}{
		{forwarding, "https://t.example/{1}", "/a", "https://t.example/{1}/a"},
		{both, "https://t.example/{1}?k={2}#{1}", "/a/b?x={1}", "https://t.example/a?k=b&x={1}#a"},
		{both, "https://t.example/docs", "/a", "https://t.example/docs/a"},
		{forwarding, "myapp://open", "/a?b", "myapp://open/a?b"},
		{forwarding, "myapp://", "/host", "myapp://"},
		{forwarding, "tel:123", "/4", "tel:123"},
	} {
		if d := decide(c.behaviour, c.destination, c.visit); string(d.Location) != c.want {
			t.Errorf("%s with %s gave %d %s, want %s", c.destination, c.visit, d.Status, d.Location, c.want)
		}
	}
}
