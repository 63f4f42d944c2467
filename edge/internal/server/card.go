package server

import (
	"cmp"
	"html/template"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/edge/internal/resolver"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/wasm/abi"
)

// wantsCard reports whether a visit that would be redirected gets the link's card instead.
func (s *scratch) wantsCard() bool {
	return len(s.answer.Card()) > 0 && !s.visit.Sends && visitor.NamesPreviewer(s.click.UserAgent) && s.Profile().Traits&abi.Bot != 0
}

type cardPage struct {
	poplink.Card
	// Heading stands in for a title that is not set.
	Heading     string
	Destination template.URL
}

// card does not refresh to the destination, as some bots would follow that and show its preview.
func (p *pages) card(response *fasthttp.Response, a *resolver.Answer) {
	page := cardPage{Card: poplink.ReadCard(a.Card()), Destination: checkedURL(a)}
	page.Heading = cmp.Or(page.Title, p.brand.Name, string(poplink.CodeOf(a.Key)))
	render(p, beginPage(response, http.StatusOK), "card", page)
}
