// Edgehop-edge runs one PoP.
package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/edgehop/edgehop/edge"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

const description = `An Edgehop PoP: it answers short links from memory, and goes on answering when the control plane is away.

Get a token with "edgehop pop add NAME", then:

  edgehop-edge --join TOKEN --data ./edge-data --listen 127.0.0.1:8090`

type command struct {
	Join        string `secret:"" required:"" placeholder:"TOKEN" help:"The join token. Prefer EDGEHOP_JOIN: other users of a machine can read flags."`
	Data        string `default:"./edge-data" placeholder:"DIR" help:"Where links, and clicks not yet shipped, are kept (${default})."`
	Listen      string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Where visitors are answered (${default})."`
	TLSListen   string `name:"tls-listen" group:"HTTPS" placeholder:"ADDR" help:"Where visitors are answered over HTTPS, such as :443, with --tls-cert or the certificates that the control plane obtains. Off by default."`
	DNSListen   string `name:"dns-listen" group:"DNS" placeholder:"ADDR" help:"Where DNS is answered, over UDP and TCP, such as 192.0.2.10:53. Off by default."`
	AdminListen string `placeholder:"ADDR" help:"Where /healthz, /readyz and /metrics are served. Off by default."`
	NATS        string `name:"nats" placeholder:"URL" help:"Dial this in place of the token's addresses, such as a tunnel. The control plane's identity is still checked."`
	edge.Flags
	program.ServerFlags
	Version program.VersionFlag `env:"-" help:"Print the release, and exit."`
}

func (c *command) Validate() error {
	// An empty address, as from an unset shell variable, would mean every interface.
	if c.Listen == "" {
		return errors.New("--listen cannot be empty: give a host and port")
	}
	if len(c.Certificates.TLSCert) > 0 && c.TLSListen == "" {
		return errors.New("nothing would use --tls-cert: add --tls-listen, such as :443")
	}
	return c.Check()
}

// Preflight implements program.Server.
func (c *command) Preflight() error {
	token, err := wire.ParseToken(c.Join)
	if err != nil {
		return err
	}
	return cmp.Or(c.CheckFiles(), datadir.Check(c.Data, datadir.PoP, hex.EncodeToString(token.PublicKey)))
}

// Prepare implements program.Server.
func (c *command) Prepare(ctx context.Context) error { return edge.CompileAhead(ctx, c.Data) }

// VisitorFlag implements program.Server.
func (*command) VisitorFlag() string { return "--listen" }

func (c *command) Run(ctx context.Context) error {
	token, err := wire.ParseToken(c.Join)
	if err != nil {
		return err
	}
	config := edge.Config{Flags: c.Flags, Token: token, NATS: c.NATS, DataDir: c.Data, Metrics: health.NewRegistry(), Log: c.Logger()}
	if config.Listener, err = program.Listen(ctx, "--listen", c.Listen); err != nil {
		return err
	}
	addresses := "http://" + config.Listener.Addr().String()
	if c.TLSListen != "" {
		if err := config.ListenTLS(ctx, "--tls-listen", c.TLSListen); err != nil {
			return err
		}
		addresses += " and https://" + config.TLSListener.Addr().String()
	}
	if c.DNSListen != "" {
		if config.DNSListener, config.DNSConn, err = program.ListenBoth(ctx, "--dns-listen", c.DNSListen); err != nil {
			return err
		}
		addresses += ", and answers DNS on " + config.DNSListener.Addr().String()
	}
	if c.AdminListen != "" {
		if config.AdminListener, err = program.Listen(ctx, "--admin-listen", c.AdminListen); err != nil {
			return err
		}
	}
	var trimmer sync.WaitGroup
	defer trimmer.Wait()
	trimming, stopTrimming := context.WithCancel(ctx)
	defer stopTrimming()
	config.Started = func(func(context.Context) error) {
		program.Started(ctx)
		c.Announce(fmt.Sprintf("PoP %s is listening on %s", token.PoP, addresses))
		trimmer.Go(func() { program.TrimMemory(trimming) })
	}
	edge.ReserveProcessor()
	program.RelaxTimers()
	program.TakeShortTurns()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(c.gcPercent())
	}
	return edge.Run(ctx, config)
}

// gcPercent is low because a hit leaves no garbage, so collecting sooner costs little. A handshake leaves 40 KB.
func (c *command) gcPercent() int {
	if c.TLSListen != "" {
		return 100
	}
	return 30
}

func main() { program.Main("edgehop-edge", description, new(command)) }
