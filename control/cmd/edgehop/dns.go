package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"github.com/edgehop/edgehop/edge"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/zonefile"
)

// dnsFlags belong to serve.
type dnsFlags struct {
	DNSZone       zoneName `name:"dns-zone" group:"DNS" placeholder:"NAME" help:"A name, such as edge.example.com, that is delegated to the PoPs, and that short domains point at by CNAME."`
	EdgeDNSListen string   `name:"edge-dns-listen" group:"DNS" placeholder:"ADDR" help:"Where the built-in PoP answers DNS, over UDP and TCP, such as 192.0.2.10:53. Off by default."`
}

// zoneName is in lower-case ASCII, with no final dot.
type zoneName string

// maxZoneName leaves room for a PoP's name before it.
const maxZoneName = 180

var validZone = regexp.MustCompile(`^([a-z0-9-]{1,63}\.)*[a-z][a-z0-9-]{0,62}$`)

// UnmarshalText takes a name in any case and alphabet.
func (z *zoneName) UnmarshalText(text []byte) error {
	name, err := idna.Lookup.ToASCII(strings.TrimSuffix(string(text), "."))
	if len(text) > 0 && (err != nil || len(name) > maxZoneName || !validZone.MatchString(name)) {
		return fmt.Errorf("%q is not a name of up to %d characters, such as edge.example.com", text, maxZoneName)
	}
	*z = zoneName(name)
	return nil
}

func (s *serveCommand) checkDNS() error {
	if s.EdgeDNSListen != "" && s.EdgeListen == "off" {
		return errors.New("--edge-dns-listen is for the built-in PoP, which --edge-listen turns off")
	}
	return nil
}

func (f dnsFlags) listenForDNS(ctx context.Context, c *edge.Config) (err error) {
	if f.EdgeDNSListen != "" {
		c.DNSListener, c.DNSConn, err = program.ListenBoth(ctx, "--edge-dns-listen", f.EdgeDNSListen)
	}
	return err
}

type domainRecordsCommand struct {
	domainArgument
	File string `arg:"" optional:"" help:"Replace the records with this file's, or with - those of standard input. An empty one removes them."`
}

func (*domainRecordsCommand) Help() string {
	return `PoPs give these out if the domain is delegated to them. They are TXT, MX and CAA records in zone-file syntax:

  echo '@ TXT "v=spf1 -all"' | edgehop domain records go.example.com -`
}

func (d *domainRecordsCommand) Run(ctx context.Context) error {
	if d.File == "" {
		got, err := d.client().DNSRecords(ctx, d.Name)
		return d.show(got, err, func() {
			if got.Records == "" {
				fmt.Fprintln(os.Stderr, d.Name, "has no static records.")
			}
			for line := range strings.Lines(got.Records) {
				fmt.Println(strings.TrimRight(plainCell(line), " "))
			}
		})
	}
	text, err := d.read()
	if err != nil {
		return err
	}
	purged, err := d.client().SetDNSRecords(ctx, d.Name, text, time.Duration(d.Wait))
	return d.show(purged, err, func() {
		fmt.Printf("Set the records of %s.\n", d.Name)
		printReceipt(purged.Purge)
	})
}

// read takes enough for the server to refuse a file that is too long.
func (d *domainRecordsCommand) read() (_ string, err error) {
	file := os.Stdin
	if d.File != "-" {
		if file, err = os.Open(d.File); err != nil {
			return "", err
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(file, 4*zonefile.MaxBytes))
	return string(text), err
}
