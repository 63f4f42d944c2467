package resolver_test

import (
	"testing"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
)

func TestAWrappedLinkIsAskedAboutIfAnOlderReleaseDroppedItsContents(t *testing.T) {
	story(t, func(_ *testing.T, p *pop) {
		wrapped := live("bug")
		wrapped.Wrap()
		p.feed(wire.Event{Link: wrapped})
		p.visit("bug").want(302, hit)

		stripped := &poplink.Record{Key: "bug", Flags: wrapped.Flags | poplink.Password}
		p.feed(wire.Event{Link: stripped})
		wrapped.Version = stripped.Version
		p.admit = func(*wire.Admit) (*wire.AdmitReply, error) {
			return &wire.AdmitReply{Admission: wire.Answered, Link: wrapped}, nil
		}
		p.visit("bug").want(302, miss)
	})
}

func TestNoModuleGetsAForbiddenSchemePastThePoP(t *testing.T) {
	story(t, func(_ *testing.T, p *pop) {
		p.feed(wire.Event{Link: live("a")})
		for _, location := range []string{"javascript:1", "JaVaScRiPt:1", " data:,", "java\tscript:1", "file:///etc", "blob:x", "vbscript:1", "//e.example"} {
			p.module = func(_ *abi.Request, d *abi.Decision) error {
				*d = abi.Decision{Status: 302, Location: []byte(location)}
				return nil
			}
			p.visit("a").want(410, hit)
		}
	})
}
