// Package program is what the two executables have in common: their flags'
// conventions, their release name, and how they start and stop.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

const variablePrefix = "EDGEHOP"

// Main parses the command line into grammar and runs the chosen command, which
// may take a context that ends at the first SIGINT or SIGTERM. A failure is one
// line on standard error and a non-zero exit.
func Main[Grammar any](name, description string, grammar *Grammar) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	parser := kong.Must(grammar,
		kong.Name(name),
		kong.Description(description),
		kong.Vars{"version": name + " " + Release()},
		kong.DefaultEnvars(variablePrefix),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	forgetEmptyVariables()
	command, err := parser.Parse(os.Args[1:])
	if failure, ok := errors.AsType[*kong.ParseError](err); ok && lacksCommand(failure.Context) {
		_ = failure.Context.PrintUsage(false) // the exit status tells of the failure either way
		os.Exit(2)
	}
	if err != nil {
		fail(name, fmt.Errorf("%w (see --help)", err), 2)
	}
	if err := command.Run(); err != nil {
		fail(name, err, 1)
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

// lacksCommand reports whether the command line stops at a group of commands.
func lacksCommand(c *kong.Context) bool {
	return c != nil && c.Error == nil && len(cmp.Or(c.Selected(), c.Model.Node).Children) > 0
}

func fail(name string, err error, status int) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, strings.ReplaceAll(err.Error(), "\n", "; "))
	os.Exit(status)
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

// LogFlags configure a server's log, which goes to standard error.
type LogFlags struct {
	LogLevel slog.Level `default:"info" placeholder:"LEVEL" help:"Log at this level and above: debug, info (the default), warn or error."`
}

// Logger returns the configured logger.
func (f LogFlags) Logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: f.LogLevel}))
}
