package browser

import (
	"crypto/sha256"
	"encoding/base64"
	"net"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestABrowserLearnsOfHTTP3AndFollowsALinkOverIt(t *testing.T) {
	s := start(t)
	code := s.create(api.NewLink{Destination: s.destination + "/lunch"}).ShortCode

	certificate := keyringtest.New()
	lis := s.addPoP("lis")
	config, _ := s.popConfig(lis.dir)
	config.Certificates = testkit.Must(certificate.Write(t.TempDir()))
	var err error
	config.TLSListener, config.QUICConn, err = program.ListenBoth(t.Context(), "--tls-listen", "127.0.0.1:0")
	testkit.OK(t, err)
	lis.startWith(config)

	var protocol atomic.Pointer[string] // of the last redirect
	b := s.browserWithQUIC(certificate, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && sent.RedirectResponse != nil {
			protocol.Store(&sent.RedirectResponse.Protocol)
		}
	})
	follow := func() string {
		protocol.Store(nil)
		b.open("https://" + config.TLSListener.Addr().String() + "/" + code)
		testkit.Equal(t, b.text("h1"), "Arrived at /lunch")
		await(t, "word of the redirect", func() bool { return protocol.Load() != nil })
		return *protocol.Load()
	}
	testkit.Equal(t, follow(), "http/1.1")
	await(t, "a visit over HTTP/3", func() bool { return follow() == "h3" })
}

// browserWithQUIC starts a Chromium of its own, which trusts a certificate.
func (s *system) browserWithQUIC(certificate *keyringtest.Certificate, hear func(event any)) *tab {
	s.t.Helper()
	key := sha256.Sum256(certificate.Leaf.RawSubjectPublicKeyInfo)
	allocator, release := chromedp.NewExecAllocator(s.t.Context(), append(browserOptions(),
		chromedp.Flag("disable-quic", false),
		chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(key[:])),
		// Chromium takes a private root over QUIC only from a host that is named here. With another port, nothing is forced.
		chromedp.Flag("origin-to-force-quic-on", net.JoinHostPort("127.0.0.1", "1")),
	)...)
	s.t.Cleanup(release)
	ctx, stop := chromedp.NewContext(allocator, chromedp.WithListener(hear))
	s.t.Cleanup(stop)
	testkit.OK(s.t, chromedp.Do(ctx))
	return &tab{system: s, ctx: ctx}
}
