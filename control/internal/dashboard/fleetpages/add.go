package fleetpages

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// listenAddress admits nothing that a shell would act on between single quotes.
var listenAddress = regexp.MustCompile(`^(?:[A-Za-z0-9.-]{0,253}|\[[0-9A-Fa-f:.]{2,45}\]):([0-9]{1,5})$`)

type adding struct {
	Form dashboard.Form
	// OnlyHere says that the token would work on no other machine.
	OnlyHere bool
}

// joining is the one showing of a PoP's token.
type joining struct {
	PoP       pop
	Command   string
	Addresses []string
	// OnlyHere says that no other machine can dial any of the Addresses.
	OnlyHere bool
}

func (p *pages) showAdd(c *dashboard.Call) error {
	listen := ":80"
	if onlyHere(p.Fleet.Addresses()) {
		listen = "127.0.0.1:8090" // the built-in PoP has 8080
	}
	return p.showForm(c, dashboard.Form{Values: url.Values{"listen": {listen}}})
}

func (p *pages) showForm(c *dashboard.Call, form dashboard.Form) error {
	return p.addView.Page(c, "Add a PoP", adding{form, onlyHere(p.Fleet.Addresses())})
}

func (p *pages) add(c *dashboard.Call, form dashboard.Form) error {
	listen := form.Text("listen")
	if c.Refused(&form, "listen", checkListen(listen)) {
		return p.showForm(c, form)
	}
	changes, err := changesOf(form)
	if c.Refused(&form, "location", err) {
		return p.showForm(c, form)
	}
	token, err := p.Fleet.Add(c.Context(), c.Actor, form.Text("name"), changes)
	if err != nil {
		return c.ShowAgain(form, cmp.Or(problem.FieldOf(err), "name"), err, p.showForm)
	}
	if strings.HasPrefix(listen, "[") {
		listen = "'" + listen + "'"
	}
	page := joining{Addresses: token.Addresses, OnlyHere: onlyHere(token.Addresses)}
	page.PoP.Name = token.PoP
	page.Command = fmt.Sprintf("EDGEHOP_JOIN=%s \\\n  edgehop-edge --data ./edge-%s --listen %s", token.Text(), token.PoP, listen)
	return p.joinView.Page(c, "Add a PoP", page)
}

// showArrival says whether a new PoP has connected.
func (p *pages) showArrival(c *dashboard.Call) error {
	s, err := p.overview(c)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(s.PoPs, func(p pop) bool { return p.Name == c.Query("name") })
	if i < 0 {
		return problem.New(problem.NotFound, "there is no PoP named %.63q", c.Query("name"))
	}
	return p.arrivalView.Fragment(c, s.PoPs[i])
}

func checkListen(address string) error {
	if match := listenAddress.FindStringSubmatch(address); match != nil {
		if _, err := strconv.ParseUint(match[1], 10, 16); err == nil {
			return nil
		}
	}
	return problem.New(problem.InvalidRequest, "give a host and a port, such as 127.0.0.1:8090, or :80 for every interface")
}

func onlyHere(addresses []string) bool {
	return !slices.ContainsFunc(addresses, func(address string) bool {
		host, _, _ := net.SplitHostPort(address)
		ip, _ := netip.ParseAddr(host)
		return host != "localhost" && !ip.IsLoopback()
	})
}
