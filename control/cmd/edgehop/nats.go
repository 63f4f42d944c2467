package main

import (
	"context"
	"errors"
	"fmt"
	"net"

	"al.essio.dev/pkg/shellescape"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/fleet/broker"
)

// natsFlags are those of serve that concern more than one NATS server.
type natsFlags struct {
	NATSURL            []string `name:"nats-url" placeholder:"URL" help:"Use these external NATS servers, set up by \"edgehop nats-config\", and embed none."`
	NATSRouteListen    string   `name:"nats-route-listen" default:"127.0.0.1:0" placeholder:"ADDR" help:"With --store, where the other nodes' embedded NATS servers connect, over mutual TLS (a free port on loopback)."`
	NATSRouteAdvertise string   `name:"nats-route-advertise" placeholder:"ADDR" help:"The address that the other nodes dial. By default, --nats-route-listen."`
}

func (f natsFlags) natsCluster() (c control.NATSCluster, err error) {
	c.RouteListen = f.NATSRouteListen
	if f.NATSRouteAdvertise != "" {
		if c.RouteAdvertise, err = broker.ParseAddress(f.NATSRouteAdvertise, broker.RoutePort); err != nil {
			return c, fmt.Errorf("--nats-route-advertise: %w", err)
		}
	}
	c.Servers, err = parseAddresses("--nats-url", f.NATSURL, broker.ClientPort)
	return c, err
}

func parseAddresses(flag string, urls []string, defaultPort string) (addresses []string, err error) {
	for _, text := range urls {
		address, err := broker.ParseAddress(text, defaultPort)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

type natsConfigCommand struct {
	Dir     string   `arg:"" help:"The folder to write."`
	NATSURL []string `name:"nats-url" required:"" placeholder:"URL" help:"The servers, as \"edgehop serve\" will be given them."`
	Routes  []string `placeholder:"ADDR" help:"Where the servers reach each other, in the same order. By default, port 6222 of each."`
	Store   string   `secret:"" placeholder:"URL" help:"The installation's database, as for \"edgehop serve\"."`
	Data    string   `default:"./data" placeholder:"DIR" help:"Without --store, the data folder of a control plane that is stopped (${default})."`
}

func (*natsConfigCommand) Help() string {
	return `It writes a file for each server, and a certificate from the installation's own CA, whose key is a secret. Example:

  edgehop nats-config ./nats --store postgres://db.internal/edgehop \
    --nats-url nats1.example.com,nats2.example.com,nats3.example.com`
}

func (n *natsConfigCommand) Run(ctx context.Context) error {
	members, err := n.members()
	if err != nil {
		return err
	}
	if err := control.WriteNATSConfig(ctx, n.Store, n.Data, n.Dir, members); err != nil {
		return err
	}
	fmt.Printf("Copy %s to each server, and run from inside it:\n\n", shellescape.Quote(n.Dir))
	for i, member := range members {
		fmt.Printf("  nats-server -c %s  # at %s\n", broker.ConfigFile(i), member.Address)
	}
	return nil
}

func (n *natsConfigCommand) members() ([]broker.Member, error) {
	addresses, badAddress := parseAddresses("--nats-url", n.NATSURL, broker.ClientPort)
	routes, badRoute := parseAddresses("--routes", n.Routes, broker.RoutePort)
	if err := errors.Join(badAddress, badRoute); err != nil {
		return nil, err
	}
	if len(routes) > 0 && len(routes) != len(addresses) {
		return nil, fmt.Errorf("--routes names %d servers, and --nats-url %d", len(routes), len(addresses))
	}
	members := make([]broker.Member, len(addresses))
	for i, address := range addresses {
		host, _, _ := net.SplitHostPort(address) // parsed above
		members[i] = broker.Member{Address: address, Route: net.JoinHostPort(host, broker.RoutePort)}
		if len(routes) > 0 {
			members[i].Route = routes[i]
		}
	}
	return members, nil
}
