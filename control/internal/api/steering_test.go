package api_test

import (
	"net/http"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/recovery/storage"
	"github.com/edgehop/edgehop/shared/testkit"
)

// openDoctor gives it nothing to dial with.
func (s *server) openDoctor(config *api.Config) {
	config.Doctor = doctor.New(doctor.Config{
		PoPs: config.Fleet.List, Zones: config.Domains.Zones, Certificates: config.Certificates.List,
		Storage: func() storage.Status { return storage.Status{} }, Now: s.now,
	})
}

func TestAPoPsPlacementChangesOnlyInWhatIsGiven(t *testing.T) {
	s := start(t, links.Config{})
	s.do("POST /v1/pops", `{"name": "lis", "publicAddresses": ["127.0.0.1", "2001:DB8::1", "::ffff:127.0.0.1"], "location": {"latitude": 38.7, "longitude": 0}}`).want(http.StatusCreated)
	edit := func(body string) api.PoP {
		return decode[api.ChangedPoP](s.do("PATCH /v1/pops/lis", body), http.StatusOK).PoP
	}
	drained := edit(`{"draining": true}`)
	testkit.Equal(t, drained.PublicAddresses, []string{"127.0.0.1", "2001:db8::1"})
	testkit.Equal(t, drained.Location.String(), "38.7,0")
	cleared := edit(`{"publicAddresses": [], "location": null}`)
	testkit.Equal(t, cleared.Draining && cleared.Location == nil && len(cleared.PublicAddresses) == 0, true)

	for _, body := range []string{
		`{"publicAddresses": ["192.0.2.1:80"]}`, `{"publicAddresses": ["0.0.0.0"]}`, `{"publicAddresses": ["fe80::1"]}`, `{"publicAddresses": ["lis.example"]}`,
		`{"location": {"latitude": 91, "longitude": 0}}`, `{"location": {"latitude": 1}}`,
	} {
		s.do("PATCH /v1/pops/lis", body).want(http.StatusUnprocessableEntity)
	}
	s.do("PATCH /v1/pops/nrt", `{"draining": true}`).want(http.StatusNotFound)
}
