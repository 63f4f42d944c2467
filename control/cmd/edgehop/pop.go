package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-isatty"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/program"
)

type popCommands struct {
	Add    popAddCommand    `cmd:"" help:"Print the join token for a new PoP."`
	List   popListCommand   `cmd:"" help:"List PoPs, and how far behind each is."`
	Edit   popEditCommand   `cmd:"" help:"Set a PoP's public addresses and location, or drain it."`
	Revoke popRevokeCommand `cmd:"" help:"End a PoP's token, and disconnect it."`
}

type popAddCommand struct {
	Name      string         `arg:"" help:"A short name, such as lis: letters, digits, hyphens and underscores."`
	Placement placementFlags `embed:"" envprefix:"EDGEHOP_"`
	clientFlags
}

func (*popAddCommand) Help() string {
	return `The token is a secret, is shown once, and is for one PoP. Example:

  EDGEHOP_JOIN=$(edgehop pop add lis) edgehop-edge --listen 127.0.0.1:8090`
}

func (p *popAddCommand) Run(ctx context.Context) error {
	changes, err := p.Placement.changes()
	if err != nil {
		return err
	}
	i, err := p.client().AddPlacedPoP(ctx, api.NewPoP{Name: p.Name, PoPChanges: changes})
	return p.show(i, err, func() {
		fmt.Println(i.Token)
		if isatty.IsTerminal(os.Stdout.Fd()) {
			fmt.Fprintf(os.Stderr, "\nStart the PoP with \"edgehop-edge --join TOKEN --listen ADDR\". It will dial %s, which \"serve --nats-advertise\" sets.\n",
				strings.Join(i.Addresses, " or "))
		}
	})
}

type popListCommand struct{ clientFlags }

func (p *popListCommand) Run(ctx context.Context) error {
	list, err := p.client().PoPs(ctx)
	return p.show(list, err, func() { printPoPs(list) })
}

func printPoPs(list *api.PoPList) {
	if len(list.PoPs) == 0 {
		fmt.Println(`No PoPs yet. Add one with "edgehop pop add NAME".`)
		return
	}
	rows := [][]string{{"NAME", "STATE", "LAG", "ENTRIES", "HIT RATE", "REQUESTS/S", "DROPPED CLICKS", "LAST SEEN", "VERSION", "MODULE"}}
	for _, p := range list.PoPs {
		state := "not joined"
		if p.Connected {
			state = "connected"
		} else if p.Joined {
			state = "disconnected"
		}
		hitRate := "-"
		if p.HitRate != nil {
			hitRate = fmt.Sprintf("%.1f%%", *p.HitRate*100)
		}
		requestRate := "-"
		if p.RequestRate != nil {
			requestRate = fmt.Sprintf("%.1f", *p.RequestRate)
		}
		rows = append(rows, []string{
			p.Name, state, strconv.FormatUint(p.Lag, 10), strconv.Itoa(p.Entries), hitRate, requestRate,
			count(p.DroppedClicks), formatTime(p.LastSeen), p.Version, shortHash(p.Module),
		})
	}
	printTable(rows)
	if slices.ContainsFunc(list.PoPs, isPlaced) {
		fmt.Println()
		printPlacements(list.PoPs)
	}
	for _, p := range list.PoPs {
		if p.Outdated {
			fmt.Printf("\n%s runs an earlier release, and cannot serve templates, app links, preview cards, or domains' files and brands. Upgrade or revoke it.\n", p.Name)
		}
		if p.UntrustedProxy != "" {
			fmt.Printf("\n%s ignores the X-Forwarded-For that keeps coming from %q. If that is your own proxy, name it in --trusted-proxies.\n", p.Name, p.UntrustedProxy)
		}
	}
}

type popRevokeCommand struct {
	Name string `arg:"" help:"The PoP's name."`
	clientFlags
}

func (p *popRevokeCommand) Run(ctx context.Context) error {
	err := p.client().RevokePoP(ctx, p.Name)
	return p.show(map[string]string{"revoked": p.Name}, err, func() {
		fmt.Printf("Revoked %s. It stops redirecting as soon as it reaches this server, so stop sending visitors to it.\n", p.Name)
	})
}

type hotsetCommands struct {
	Publish hotsetPublishCommand `cmd:"" help:"Build a snapshot now. The control plane also does so by itself when one is due."`
}

type hotsetPublishCommand struct {
	Wait program.Duration `default:"30s" placeholder:"DURATION" help:"How long to wait for every PoP to load it (${default})."`
	clientFlags
}

func (h *hotsetPublishCommand) Run(ctx context.Context) error {
	s, err := h.client().PublishHotSet(ctx, time.Duration(h.Wait))
	return h.show(s, err, func() {
		fmt.Printf("Published snapshot %s: %s, %s.\n", s.Snapshot, amount(s.Entries, "link"), humanize.Bytes(uint64(s.Bytes)))
		printReceipt(s.Loaded)
	})
}
