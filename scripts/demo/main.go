// Demo runs a control plane and three PoPs on free loopback ports, with sample
// links, a month of made-up clicks, and live traffic. No destination is fetched.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/shared/program"
)

type demo struct {
	Bin string           `default:"bin" type:"path" help:"Where the binaries are."`
	For program.Duration `default:"8h" placeholder:"DURATION" help:"Stop after this much traffic (${default})."`
}

func (d *demo) Run(interrupted context.Context) error {
	dir, err := os.MkdirTemp("", "edgehop-demo-")
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(interrupted)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	s := &system{bin: d.Bin, dir: dir, servers: group}
	group.Go(func() error {
		if err := d.show(ctx, s); err != nil {
			return err
		}
		stop()
		return nil
	})
	err = group.Wait()
	if interrupted.Err() != nil {
		err = nil
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func (d *demo) show(ctx context.Context, s *system) error {
	fmt.Println("Starting a control plane and three PoPs...")
	if err := s.startControl(ctx); err != nil {
		return err
	}
	links, err := s.furnish(ctx)
	if err != nil {
		return err
	}
	pops := regions()
	for i := range pops {
		if err := s.addPoP(ctx, &pops[i], links); err != nil {
			return fmt.Errorf("add the PoP %s: %w", pops[i].name, err)
		}
	}
	if err := report(ctx, pops[0].url, pops[0].url+"/"+reportedCode); err != nil {
		return err
	}
	login, err := s.cli(ctx, "", "login-link")
	if err != nil {
		return err
	}

	fmt.Printf("\n  %-13s %s  (opens once)\n", "Dashboard", login)
	for _, pop := range pops {
		fmt.Printf("  %-13s %s/%s\n", "PoP "+pop.name, pop.url, links[0].Code)
	}
	fmt.Printf("  %-13s export EDGEHOP_URL=%s EDGEHOP_DATA=%s\n", "Command line", s.api, shellescape.Quote(s.controlData()))
	fmt.Println("\nAll links and clicks are made up. Ctrl-C stops it, and removes its data.")
	return sendTraffic(ctx, pops, links, time.Duration(d.For))
}

func main() { program.Main("demo", "Show Edgehop with sample links and traffic.", new(demo)) }
