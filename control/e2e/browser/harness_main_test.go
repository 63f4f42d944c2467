package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/edgehop/edgehop/edge"
)

const (
	// patience is spent only by a test that is failing.
	patience     = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
	// userAgent stands in for headless Chromium's own, whose clicks count as a bot's.
	userAgent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)

// All tests share one browser, which is nil if there is none, and one loaded module.
var (
	sharedBrowser context.Context
	sharedModule  *edge.Module
)

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		log.Fatal(err)
	}
}

func runTests(m *testing.M) (err error) {
	path, err := exec.LookPath(chromium())
	if err != nil && os.Getenv("EDGEHOP_CHROMIUM") != "" {
		return fmt.Errorf("EDGEHOP_CHROMIUM: %w", err)
	}
	if err != nil {
		fmt.Println("There is no chromium on PATH, and EDGEHOP_CHROMIUM is not set: the dashboard is not tested in a browser.")
		m.Run()
		return nil
	}
	cache, err := os.MkdirTemp("", "edgehop-browser-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(cache)) }()
	if sharedModule, err = edge.OpenModule(context.Background(), cache); err != nil {
		return err
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), browserOptions()...)
	defer release()
	browser, stop := chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(browser); err != nil {
		return fmt.Errorf("start %s: %w", path, err)
	}
	sharedBrowser = browser
	m.Run()
	return sharedModule.Close(context.Background())
}

func chromium() string { return cmp.Or(os.Getenv("EDGEHOP_CHROMIUM"), "chromium") }

// browserOptions keep a browser to loopback.
func browserOptions() []chromedp.ExecAllocatorOption {
	return append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium()), chromedp.UserAgent(userAgent), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it does not start otherwise
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
}

// need ends a test that lacks something from outside Go.
func need(t *testing.T, have bool, advice string) {
	t.Helper()
	if !have && os.Getenv("EDGEHOP_REQUIRE_BROWSER") != "" {
		t.Fatal(advice)
	}
	if !have {
		t.Skip(advice)
	}
}

// await polls until a condition holds.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
