package api_test

import (
	"net/http"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/qr/qrtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

func (s *server) openQR(*api.Config) {}

func qrAttempts() []attempt { return []attempt{{"GET /v1/urls/{code}/qr", "", "", 200, 404, 200}} }

func TestAQRCodeScansToTheShortURL(t *testing.T) {
	s := start(t, links.Config{})
	for _, fields := range []string{"", aliased("구글"), aliased("store/donut")} {
		l := s.create(fields)
		for _, c := range []struct {
			query, mediaType string
			size             int
			scan             func(*testing.T, []byte) (string, int)
		}{{"", "image/png", 512, qrtest.PNG}, {"?size=200", "image/png", 200, qrtest.PNG}, {"?format=svg&size=300", "image/svg+xml", 300, qrtest.SVG}} {
			r := s.do("GET "+linkPath(l.ShortCode)+"/qr"+c.query, "")
			r.want(http.StatusOK)
			text, size := c.scan(t, []byte(r.body))
			testkit.Equal(t, text, l.ShortURL+"?_qr")
			testkit.Equal(t, size, c.size)
			testkit.Equal(t, r.header.Get("Content-Type"), c.mediaType)
		}
	}
}

func TestAQRCodeThatCannotBeDrawnIsRefused(t *testing.T) {
	s := start(t, links.Config{})
	s.create(aliased("sale"))
	s.wantRefusals([]refusal{
		{"GET /v1/urls/nothing/qr", "", 404, "not-found", "nothing"},
		{"GET /v1/urls/sale/qr?format=gif", "", 422, "invalid-request", "png, svg"},
		{"GET /v1/urls/sale/qr?size=100000", "", 422, "invalid-request", "2048"},
		{"GET /v1/urls/sale/qr?size=-1", "", 422, "invalid-request", "64"},
	})
}
