package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
)

const (
	restartCount = 10
	// arrivalRate is new connections a second, of which one in secureShare has TLS.
	arrivalRate = 1000
	secureShare = 4
)

// restarts sends SIGUSR2 to a PoP, and then to a control plane with its built-in PoP, while visitors keep coming.
func (b *bench) restarts(ctx context.Context, sys *system) {
	certificate := keyringtest.New(tlsHost)
	files := must(certificate.Write(sys.dir))
	flags := []string{"--log-level", "info", "--redirect-rate", "1000000", "--tls-cert", files.TLSCert[0], "--tls-key", files.TLSKey[0]}
	log := watchRestarts()
	defer log.close()
	sys.log = log
	visitor := newTCPBrowser(certificate.Roots(), tls.X25519, "h2", "http/1.1")

	builtIn := &arrivals{codes: b.codes, browser: visitor}
	apart := &arrivals{codes: b.codes, browser: visitor}
	freeAddresses(&builtIn.plain, &builtIn.secure, &apart.secure)
	sys.startControl(ctx, bothCores, slices.Concat(flags, []string{"--edge-listen", builtIn.plain, "--edge-tls-listen", builtIn.secure})...)
	p := sys.addPoP(ctx, bothCores, "pop", slices.Concat(flags, []string{"--tls-listen", apart.secure})...)
	apart.plain = p.listen
	sys.awaitIndexed(ctx)

	b.restartUnderLoad(ctx, sys, "a PoP", p.process, apart, log)
	b.restartUnderLoad(ctx, sys, "serve", sys.control, builtIn, log)
	check(sys.close()) // while their log is still read
}

func (b *bench) restartUnderLoad(ctx context.Context, sys *system, name string, server *process, load *arrivals, log *restartLog) {
	before := sys.counted(ctx)
	stop := load.start(ctx)
	defer stop()
	for range restartCount {
		time.Sleep(time.Second / 2)
		// Browsers open connections that they may never use, and a server that is stopping waits for those.
		silent := must(load.browser.dialer.DialContext(ctx, "tcp", load.secure))
		check(server.cmd.Process.Signal(syscall.SIGUSR2))
		log.await(ctx)
		_ = silent.Close() // the server has
	}
	time.Sleep(time.Second)
	stop()

	answered := len(load.ms) - load.failed
	lost := answered
	for deadline := time.Now().Add(30 * time.Second); lost > 0 && time.Now().Before(deadline); time.Sleep(time.Second) {
		lost = answered - (sys.counted(ctx) - before)
	}
	name = "ten restarts of " + name
	none := target{text: "0"}
	b.report.add(name+": visits", float64(len(load.ms)), target{})
	b.report.add(name+": visits refused or failed", float64(load.failed), none)
	b.report.add(name+": longest wait, ms", slices.Max(load.ms), atMost(1000))
	b.report.add(name+": clicks lost", float64(lost), none)
}

// arrivals are visitors who come on time however the server is doing, each on a new connection, and never try again.
type arrivals struct {
	plain, secure string
	codes         []string
	browser       *tcpBrowser

	mu sync.Mutex
	// ms has each visit's time from when it was due.
	ms     []float64
	failed int
}

// start returns a function that ends the arrivals, and waits for the last visit.
func (a *arrivals) start(ctx context.Context) (stop func()) {
	arriving, end := context.WithCancel(ctx)
	var visitors sync.WaitGroup
	visitors.Go(func() {
		began := time.Now()
		for i := 0; arriving.Err() == nil; i++ {
			due := began.Add(time.Duration(i) * time.Second / arrivalRate)
			time.Sleep(time.Until(due))
			visitors.Go(func() { a.note(due, try(func() { a.visit(ctx, i) })) })
		}
	})
	return func() {
		end()
		visitors.Wait()
	}
}

func (a *arrivals) visit(ctx context.Context, i int) {
	link := i * stride % len(a.codes)
	var got string
	if i%secureShare == 0 {
		got = a.browser.follow(ctx, a.secure, a.codes[link])
	} else {
		conn := must(new(net.Dialer).DialContext(ctx, "tcp", a.plain))
		defer conn.Close()
		check(conn.SetDeadline(time.Now().Add(time.Minute)))
		got = followOverHTTP1(conn, a.codes[link])
	}
	if got != destination(link) {
		failf("/%s led to %q", a.codes[link], got)
	}
}

func (a *arrivals) note(due time.Time, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ms = append(a.ms, milliseconds(time.Since(due)))
	if err == nil {
		return
	}
	a.failed++
	if a.failed <= 10 {
		progress("   a visit failed: %v", err)
	}
}

// restartLog takes the servers' logs, and passes on their errors.
type restartLog struct {
	*io.PipeWriter
	restarted chan struct{}
	reading   sync.WaitGroup
}

func watchRestarts() *restartLog {
	reader, writer := io.Pipe()
	log := &restartLog{PipeWriter: writer, restarted: make(chan struct{}, restartCount)}
	log.reading.Go(func() {
		defer reader.Close()
		for lines := bufio.NewScanner(reader); lines.Scan(); {
			switch line := lines.Text(); {
			case strings.Contains(line, "msg=restarted"):
				log.restarted <- struct{}{}
			case !strings.Contains(line, "level=INFO") && !strings.Contains(line, "level=WARN"):
				progress("%s", line)
			}
		}
	})
	return log
}

func (l *restartLog) await(ctx context.Context) {
	select {
	case <-l.restarted:
	case <-time.After(time.Minute):
		failf("the server did not restart")
	case <-ctx.Done():
		check(ctx.Err())
	}
}

func (l *restartLog) close() {
	_ = l.Close() // it never fails
	l.reading.Wait()
}
