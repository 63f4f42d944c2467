package fleetpages_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

func TestAnAdminPlacesAPoPAndIsGivenTheRecordsToEnter(t *testing.T) {
	p, admin := start(t)
	p.Join("lis")
	status := p.Synced()
	status.Steering = &wire.Steering{Contact: wire.Contact{HTTPPort: 80, DNSPort: 53}, Clock: p.Now().UnixMilli(), Unheard: []string{markup}}
	p.Fleet.TakeStatus("lis", status)
	admin.Get("/fleet").Want(http.StatusOK, "No PoP has a public address", escaped).Lacks(markup, `class="world"`, "DNS records to enter")

	admin.Post("/fleet/pops/lis", url.Values{"publicAddresses": {"192.0.2.1"}, "location": {"Lisbon"}}).Want(http.StatusUnprocessableEntity, "is not a location", "192.0.2.1")
	admin.Post("/fleet/pops/lis", url.Values{"publicAddresses": {"192.0.2.1, 2001:db8::1"}, "location": {"38.72, -9.14"}, "draining": {"on"}})
	admin.Get("/fleet/pops/lis").Want(http.StatusOK, "192.0.2.1 2001:db8::1", "38.72,-9.14", " checked")
	admin.Get("/fleet").Want(http.StatusOK, "lis: draining", "IN NS lis.pop.sho.example.", "IN AAAA 2001:db8::1").Lacks("nothing listens")
	admin.Post("/fleet/check", url.Values{"resolver": {"192.0.2.53"}}).Want(http.StatusOK, "lis at 192.0.2.1 does not serve HTTP on TCP 80: nothing listens there.")

	p.As(p.Reader).Get("/fleet").Want(http.StatusOK, `class="world"`).Lacks("Going public", "/fleet/pops/")
	p.WantClosed([]string{"GET /fleet/pops/lis", "POST /fleet/pops/lis", "POST /fleet/check", "GET /fleet/records/sho.example", "POST /fleet/records/sho.example"}, p.Member, p.Reader)
}

func TestRecordsThatSomeoneElseHasChangedAreNotOverwrittenUnseen(t *testing.T) {
	p, admin := start(t)
	const path = "/fleet/records/sho.example"
	admin.Post(path, url.Values{"records": {"@ A 192.0.2.1"}}).Want(http.StatusUnprocessableEntity, "only IN TXT, MX and CAA")
	admin.Post(path, url.Values{"records": {"@ MX 0 .\r\n@ TXT first"}, "seen": {"records="}})
	admin.Post(path, url.Values{"records": {"@ TXT second"}, "seen": {"records="}}).Want(http.StatusConflict, "Someone else has made this")
	testkit.Equal(t, testkit.Get(p.Domains.Records("sho.example"))(t), "@ MX 0 .\n@ TXT first")
}
