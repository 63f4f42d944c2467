package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/fleet"
)

// placementFlags say where a PoP is.
type placementFlags struct {
	PublicAddresses []string `name:"public-address" sep:"none" env:"PUBLIC_ADDRESS" placeholder:"IP" help:"Where visitors and other PoPs reach it. Repeat it for IPv4 and IPv6. An empty one removes them."`
	Location        *string  `env:"LOCATION" placeholder:"LAT,LON" help:"Degrees north and east, such as 38.72,-9.14, or --location=-33.87,151.21 in the south. An empty one removes it."`
	Draining        *bool    `env:"DRAINING" negatable:"" help:"Send visitors to other PoPs, and fail its /readyz."`
}

func (f placementFlags) changes() (c api.PoPChanges, err error) {
	c.Draining = f.Draining
	if f.PublicAddresses != nil {
		c.PublicAddresses = new(strings.Fields(strings.ReplaceAll(strings.Join(f.PublicAddresses, " "), ",", " ")))
	}
	if f.Location != nil {
		c.Location.Set = true
		c.Location.To, err = fleet.ParseLocation(*f.Location)
	}
	return c, err
}

type popEditCommand struct {
	Name      string         `arg:"" help:"The PoP's name."`
	Placement placementFlags `embed:"" envprefix:"EDGEHOP_EDIT_"`
	waitFlag
	clientFlags
}

func (*popEditCommand) Help() string {
	return `What is not given stays as it is. Examples:

  edgehop pop edit lis --public-address 192.0.2.10 --location 38.72,-9.14
  edgehop pop edit lis --draining
  edgehop pop edit lis --no-draining`
}

func (p *popEditCommand) Run(ctx context.Context) error {
	changes, err := p.Placement.changes()
	if err != nil {
		return err
	}
	if changes == (api.PoPChanges{}) {
		return errors.New("nothing to change: give --public-address, --location, --draining or --no-draining")
	}
	changed, err := p.client().EditPoP(ctx, p.Name, changes, time.Duration(p.Wait))
	return p.show(changed, err, func() {
		printPlacements([]api.PoP{changed.PoP})
		fmt.Println()
		printReceipt(changed.Purge)
	})
}

func isPlaced(p api.PoP) bool { return len(p.PublicAddresses) > 0 || p.Location != nil || p.Draining }

func printPlacements(pops []api.PoP) {
	rows := [][]string{{"NAME", "PUBLIC ADDRESSES", "LOCATION", "DRAINING"}}
	for _, p := range pops {
		row := []string{p.Name, "-", "-", "no"}
		if len(p.PublicAddresses) > 0 {
			row[1] = strings.Join(p.PublicAddresses, " ")
		}
		if p.Location != nil {
			row[2] = p.Location.String()
		}
		if p.Draining {
			row[3] = "yes"
		}
		rows = append(rows, row)
	}
	printTable(rows)
}
