package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/edgehop/edgehop/control/internal/api"
)

type geoIPCommands struct {
	Upload    geoIPUploadCommand    `cmd:"" help:"Send an mmdb file to every PoP that has no --geoip of its own."`
	Subscribe geoIPSubscribeCommand `cmd:"" help:"Fetch the database from a URL, and keep it up to date."`
	Refresh   geoIPRefreshCommand   `cmd:"" help:"Fetch the subscribed database now."`
	Status    geoIPStatusCommand    `cmd:"" help:"Show the database, and which PoPs have it."`
	Remove    geoIPRemoveCommand    `cmd:"" help:"Remove the database, and end its subscription."`
}

type geoIPUploadCommand struct {
	File *os.File `arg:"" help:"A .mmdb, .mmdb.gz or .tar.gz file from MaxMind, DB-IP or IPinfo; - is standard input."`
	deployFlags
}

func (g *geoIPUploadCommand) Run(ctx context.Context) error {
	changed, err := g.client().UploadGeoIP(ctx, g.File, time.Duration(g.Wait))
	return g.show(changed, err, func() { printChangedGeoIP(changed) })
}

type geoIPSubscribeCommand struct {
	Source  string `arg:"" name:"url" help:"Where the control plane fetches it. {month} stands for the year and month."`
	Refresh string `default:"24h" env:"EDGEHOP_GEOIP_REFRESH" placeholder:"DURATION" help:"How often to fetch it again (${default})."`
	deployFlags
}

func (*geoIPSubscribeCommand) Help() string {
	return `Examples:

  edgehop geoip subscribe 'https://download.db-ip.com/free/dbip-city-lite-{month}.mmdb.gz'
  edgehop geoip subscribe 'https://ACCOUNT:KEY@download.maxmind.com/geoip/databases/GeoLite2-City/download?suffix=tar.gz'
  edgehop geoip subscribe 'https://ipinfo.io/data/ipinfo_lite.mmdb?token=TOKEN'`
}

func (g *geoIPSubscribeCommand) Run(ctx context.Context) error {
	changed, err := g.client().SubscribeGeoIP(ctx, api.GeoIPSubscription{URL: g.Source, Refresh: g.Refresh}, time.Duration(g.Wait))
	return g.show(changed, err, func() { printChangedGeoIP(changed) })
}

type geoIPRefreshCommand struct{ deployFlags }

func (g *geoIPRefreshCommand) Run(ctx context.Context) error {
	changed, err := g.client().RefreshGeoIP(ctx, time.Duration(g.Wait))
	return g.show(changed, err, func() { printChangedGeoIP(changed) })
}

type geoIPRemoveCommand struct{ deployFlags }

func (g *geoIPRemoveCommand) Run(ctx context.Context) error {
	changed, err := g.client().RemoveGeoIP(ctx, time.Duration(g.Wait))
	return g.show(changed, err, func() { printChangedGeoIP(changed) })
}

type geoIPStatusCommand struct{ clientFlags }

func (g *geoIPStatusCommand) Run(ctx context.Context) error {
	state, err := g.client().GeoIP(ctx)
	return g.show(state, err, func() { printGeoIP(state) })
}

func printChangedGeoIP(changed *api.ChangedGeoIP) {
	printGeoIP(&changed.GeoIP)
	fmt.Println()
	printReceipt(changed.Purge)
}

func printGeoIP(g *api.GeoIP) {
	printRows(geoIPFacts(g), `The fleet has no GeoIP database. Give it one with "edgehop geoip upload" or "edgehop geoip subscribe".`)
	rows := [][]string{{"POP", "DATABASE", "NOTE"}}
	for _, p := range g.PoPs {
		note := ""
		if !p.Connected {
			note = "not connected"
		} else if p.Header {
			note = "a proxy names the country"
		}
		rows = append(rows, []string{p.Name, string(p.Database), note})
	}
	fmt.Println()
	printRows(rows, "No PoP has joined.")
}

func geoIPFacts(g *api.GeoIP) [][]string {
	d := g.Database
	if d == nil {
		return [][]string{nil}
	}
	has := "countries"
	if d.Cities {
		has = "countries and cities"
	}
	rows := [][]string{{"Database", d.Type}, {"Has", has}, {"Built", formatTime(&d.BuiltAt)}, {"Size", humanize.Bytes(uint64(d.Bytes))}}
	if d.Error != "" {
		rows = append(rows, []string{"Not offered", d.Error})
	}
	if s := g.Subscription; s != nil {
		rows = append(rows, []string{"Source", s.Source + ", every " + s.Refresh}, []string{"Next refresh", formatTime(&s.NextRefreshAt)})
		if s.Error != "" {
			rows = append(rows, []string{"Last failure", s.Error})
		}
	}
	return rows
}
