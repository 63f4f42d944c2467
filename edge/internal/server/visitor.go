package server

import (
	"bytes"

	"github.com/edgehop/edgehop/edge/internal/express"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/wasm/abi"
)

// readLengths has a bit for the length of each name that readHeaders looks for, so that other headers cost it little.
const readLengths = 1<<len("Referer") | 1<<len("Accept-Language") | 1<<len("X-Forwarded-For") |
	1<<len("Sec-Purpose") | 1<<len("Purpose") | 1<<len("X-Purpose") | 1<<len("X-Moz")

// readHeaders fills in what a request says of its visitor, in one pass. Names
// come as they were sent, in any letter case.
func (h *Handler) readHeaders(e *express.Exchange, s *scratch) {
	v := &s.click
	trusted := h.config.Proxies.Trust(e.Peer)
	v.Address = e.Peer
	v.UserAgent = e.Request.Header.UserAgent()
	v.Referer = nil
	v.Country = nil
	v.Automatic = false
	s.forwardedFor = s.forwardedFor[:0]
	s.headers.AcceptLanguage = nil
	lengths := readLengths | uint64(1)<<(len(h.config.CountryHeader)%64)
	for name, value := range e.Request.Header.All() {
		if lengths>>(len(name)%64)&1 == 0 {
			continue
		}
		// Most names differ in their last letter or are spelled as here, and so need no call.
		is := func(want string) bool {
			last := len(want) - 1
			return len(name) == len(want) && last >= 0 && name[last]|0x20 == want[last]|0x20 &&
				(string(name) == want || bytes.EqualFold(name, []byte(want)))
		}
		switch {
		case is("Referer"):
			v.Referer = value
		case is("Accept-Language"):
			s.headers.AcceptLanguage = value
		case is("Sec-Purpose"), is("Purpose"), is("X-Purpose"), is("X-Moz"):
			// "prefetch", "prefetch;prerender" or "preview": the browser is loading the link before anyone has clicked it.
			v.Automatic = v.Automatic || len(value) >= 3 && bytes.EqualFold(value[:3], []byte("pre"))
		case is("X-Forwarded-For"):
			s.forwardedFor = append(s.forwardedFor, value)
		case trusted && is(h.config.CountryHeader):
			v.Country = value // a proxy that adds its header to the visitor's adds it last
		}
	}
	if trusted {
		v.Address = h.config.Proxies.Address(e.Peer, s.forwardedFor)
	} else {
		h.proxyWatch.observe(e.Peer, len(s.forwardedFor) > 0, e.Time)
	}
}

// Profile describes the visitor whose headers were read last.
func (s *scratch) Profile() visitor.Profile {
	s.headers.Address = s.click.Address
	s.headers.UserAgent = s.click.UserAgent
	s.headers.Country = s.click.Country
	return s.profiler.Profile(&s.headers)
}

// record queues the click of a visit that is being redirected.
func (h *Handler) record(s *scratch) {
	v := &s.click
	v.Time = s.visit.Time
	v.Link = s.answer.Link
	v.Owner = s.answer.Owner
	v.Key = s.answer.Key
	v.Automatic = v.Automatic || s.visit.Method == abi.Head
	v.Destination = click.AppendLabel(v.Destination[:0], s.answer.Chosen())
	v.Query = s.visit.Query
	v.Location = s.answer.Location
	h.config.Clicks.Record(v)
}
