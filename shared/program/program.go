// Package program is what the two executables have in common: their flags, variables and configuration
// file, their log, their sockets, their release name, and how they start, restart and stop.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

const variablePrefix = "EDGEHOP"

// Main parses the command line into grammar and runs the chosen command, which may take a context
// that ends at the first SIGINT or SIGTERM, and for a [Server] at a restart. A failure is one line on standard
// error and a non-zero exit. secretVariables are those that have no flag, and may be given as NAME_FILE.
func Main[Grammar any](name, description string, grammar *Grammar, secretVariables ...string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	p := newProcess(ctx, name)

	options := []kong.Option{
		kong.Name(name),
		kong.Description(description),
		kong.Vars{"version": name + " " + Release()},
		kong.DefaultEnvars(variablePrefix),
		kong.TypeMapper(reflect.TypeFor[netip.Prefix](), kong.MapperFunc(decodeNetwork)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	}
	forgetEmptyVariables()
	parser := make(chan *kong.Kong, 1)
	go func() { parser <- kong.Must(grammar, options...) }() // beside the scout, as each takes some milliseconds
	// The files come first, as they may hold a required flag. Their failure waits, so that --help works without them.
	settingsErr := p.loadSettings(scout[Grammar](options...), secretVariables)
	command, err := (<-parser).Parse(os.Args[1:])
	if failure, ok := errors.AsType[*kong.ParseError](err); ok && lacksCommand(failure.Context) {
		_ = failure.Context.PrintUsage(false) // the exit status tells of the failure either way
		os.Exit(2)
	}
	if settingsErr != nil {
		p.fail(settingsErr, 2)
	}
	if err != nil {
		p.fail(fmt.Errorf("%w (see --help)", err), 2)
	}
	if server, ok := chosenNode(command).Target.Addr().Interface().(Server); ok {
		err = p.serve(command, server)
	} else {
		command.BindTo(ctx, (*context.Context)(nil))
		err = command.Run()
	}
	if err != nil {
		p.fail(err, 1)
	}
}

// forgetEmptyVariables has "EDGEHOP_X=" mean the default, as it does in env files.
func forgetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, variablePrefix+"_") {
			_ = os.Unsetenv(name) // cannot fail on Unix
		}
	}
}

func chosenNode(c *kong.Context) *kong.Node { return cmp.Or(c.Selected(), c.Model.Node) }

// lacksCommand reports whether the command line stops at a group of commands.
func lacksCommand(c *kong.Context) bool {
	return c != nil && c.Error == nil && len(chosenNode(c).Children) > 0
}

// Release names this build, from what the Go toolchain stamped into it.
func Release() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}

// VersionFlag prints the release and exits.
type VersionFlag = kong.VersionFlag

// ServerFlags are those of both servers. A command that embeds them is a [Server].
type ServerFlags struct {
	ConfigFile string `name:"config" placeholder:"FILE" help:"A YAML file of settings, whose keys are these flags' names. Flags and variables win over it."`
	CheckOnly  bool   `name:"check" help:"Check the settings and the files that they name, and exit. It can be run beside the server."`
	LogFlags
}

func (f *ServerFlags) serverFlags() *ServerFlags { return f } //nolint:unused // the commands that embed it are Servers by it

// Server is a command that runs until it is stopped, and that SIGUSR2 starts again in place.
type Server interface {
	// Preflight finds what would stop a start. It binds, locks and changes nothing.
	Preflight() error
	// Prepare does what it can of a start while the executable that is to be replaced still serves.
	Prepare(context.Context) error
	// VisitorFlag names the flag of the listener that is given a lone socket from systemd.
	VisitorFlag() string
	serverFlags() *ServerFlags
}
