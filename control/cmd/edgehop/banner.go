package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/shared/program"
)

// banner tells the operator where things listen, and what to type next.
type banner struct {
	data        string
	dashboard   string   // --dashboard-url
	api, edge   net.Addr // edge is nil with no built-in PoP
	guessedBase bool
	log         program.LogFlags
}

func (b banner) print(info control.Info) {
	var text strings.Builder
	var fields []slog.Attr
	row := func(label, value string) {
		fmt.Fprintf(&text, "  %-13s %s\n", label, value)
		bare, _, _ := strings.Cut(value, "  (")
		fields = append(fields, slog.String(strings.ReplaceAll(strings.ToLower(label), " ", "_"), bare))
	}
	api := "http://" + program.Dialable(b.api)
	if info.TLS {
		api = "https://" + program.Dialable(b.api)
	}

	text.WriteString("Edgehop is running.\n\n")
	switch {
	case b.edge != nil:
		row("Short links", fmt.Sprintf("%s  (the built-in PoP listens on %s)", info.BaseURL, b.edge))
	case b.guessedBase:
		row("Short links", info.BaseURL+"  (set --base-url to where your PoPs answer)")
	default:
		row("Short links", info.BaseURL)
	}
	if info.SetupPath == "" {
		row("Dashboard", cmp.Or(b.dashboard, api)+`  ("edgehop login-link" prints a way in)`)
	} else {
		row("Dashboard", setupURL(api, info)+"  (opens once, to set up the admin)")
	}
	row("API", fmt.Sprintf("%s  (described at %s/openapi.json)", api, api))
	if info.NATSAddr == nil {
		row("NATS", "the cluster at --nats-url")
	} else {
		row("NATS", info.NATSAddr.String()+"  (for PoPs)")
	}
	if info.NewAdminKey {
		row("Admin key", info.AdminKeyPath+`  (new; send it as "Authorization: Bearer KEY", or set EDGEHOP_KEY)`)
	} else {
		row("Admin key", info.AdminKeyPath)
	}

	if b.log.JSON() {
		b.log.Announcer().LogAttrs(context.Background(), slog.LevelInfo, "Edgehop is running.", fields...)
		return
	}
	next := []string{os.Args[0], "shorten", "https://example.com"}
	if api != defaultAPI {
		next = append(next, "--url", api)
	}
	if filepath.Clean(b.data) != filepath.Clean(defaultData) {
		next = append(next, "--data", b.data)
	}
	fmt.Fprintf(&text, "\nTry it from this folder, in another terminal:\n\n  %s\n\n", shellescape.QuoteCommand(next))
	fmt.Print(text.String())
}

// setupURL is on the listener, unless --dashboard-url has put it elsewhere.
func setupURL(listener string, info control.Info) string {
	if strings.HasPrefix(info.SetupPath, "/") {
		return listener + info.SetupPath
	}
	return info.SetupPath
}
