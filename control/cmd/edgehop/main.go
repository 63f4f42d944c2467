// Edgehop runs the control plane, and is its command-line client.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/edgehop/edgehop/shared/program"
)

const description = `A link shortener whose redirects are answered at the edge.

Start it with "edgehop serve", then try "edgehop shorten https://example.com". Every flag is also an EDGEHOP_* variable, which its help names.`

type commands struct {
	Serve       serveCommand        `cmd:"" help:"Run the control plane, with a built-in PoP."`
	Shorten     shortenCommand      `cmd:"" help:"Create a link, and print its short URL."`
	Link        linkCommands        `cmd:"" help:"List, search, show, edit, delete and take down links."`
	Tag         tagCommands         `cmd:"" help:"List, rename, merge and remove tags."`
	Domain      domainCommands      `cmd:"" help:"Add short domains, and set where their root and unknown codes lead."`
	Certificate certificateCommands `cmd:"" help:"List and renew the certificates of your domains."`
	Stats       statsCommand        `cmd:"" help:"Chart the clicks on a link, or any slice of all clicks."`
	Clicks      clicksCommand       `cmd:"" help:"List single clicks, or follow them as they arrive."`
	Unknown     unknownCodesCommand `cmd:"" name:"unknown-codes" help:"List the codes that visitors most often ask for, and that have no link."`
	GeoIP       geoIPCommands       `cmd:"" name:"geoip" help:"Give every PoP a database of countries and cities."`
	Share       shareCommands       `cmd:"" help:"Share a report by a read-only link, and revoke it."`
	QR          qrCommand           `cmd:"" name:"qr" help:"Show a link's QR code, or save it as PNG or SVG."`
	Import      importCommand       `cmd:"" help:"Bring links in from another shortener, a list of redirects or a spreadsheet."`
	Apply       applyCommand        `cmd:"" help:"Make the server's links match a file."`
	Export      exportCommand       `cmd:"" help:"Write all links, or some, to standard output, as CSV or JSON Lines."`
	Backup      backupCommand       `cmd:"" help:"Save keys, links and analytics to a file, while the server runs."`
	Restore     restoreCommand      `cmd:"" help:"Make a new data folder or database from a backup."`
	Explain     explainCommand      `cmd:"" help:"Show where a visit to a link would go, and why."`
	Module      moduleCommands      `cmd:"" help:"Roll your own WebAssembly module out to PoPs, and back."`
	Block       blockCommands       `cmd:"" help:"Block or allow one host or path, at once."`
	Blocklist   blocklistCommands   `cmd:"" help:"Upload and subscribe to lists of bad hosts."`
	Report      reportCommands      `cmd:"" help:"Review the links that visitors have reported."`
	Reserved    reservedCommands    `cmd:"" help:"List and release the aliases that a restore has reserved."`
	Account     accountCommands     `cmd:"" help:"Add, list, change, hand over and take down accounts."`
	Team        teamCommands        `cmd:"" help:"Make teams, which own links together, and set their members."`
	Key         keyCommands         `cmd:"" help:"Add, list and revoke API keys."`
	LoginLink   loginLinkCommand    `cmd:"" help:"Print a one-time link that signs you in to the dashboard."`
	Webhook     webhookCommands     `cmd:"" help:"Have changes to links, or clicks, posted to your own servers."`
	Audit       auditCommand        `cmd:"" help:"List who changed what."`
	Pop         popCommands         `cmd:"" help:"Add, list, place, drain and revoke PoPs."`
	Doctor      doctorCommand       `cmd:"" help:"Say what is left to do for a public service, with the DNS records to enter, and check it."`
	Hotset      hotsetCommands      `cmd:"" help:"Manage the snapshot of links that PoPs hold."`
	NATSConfig  natsConfigCommand   `cmd:"" name:"nats-config" help:"Write the configuration of an external NATS cluster."`
	Completion  completionCommand   `cmd:"" help:"Print the script that completes commands in bash, zsh or fish."`
	Version     versionCommand      `cmd:"" help:"Print the release."`

	VersionFlag program.VersionFlag `name:"version" env:"-" hidden:""`
}

func main() {
	program.Main("edgehop", description, new(commands), shlinkKeyVariable, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
}

type versionCommand struct {
	JSON bool `name:"json" help:"Print it as JSON."`
}

func (v *versionCommand) Run() error {
	if v.JSON {
		return json.NewEncoder(os.Stdout).Encode(struct {
			Version string `json:"version"`
		}{program.Release()})
	}
	fmt.Println("edgehop", program.Release())
	return nil
}
