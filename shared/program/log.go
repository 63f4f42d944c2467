package program

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
)

const (
	logFormatFlag = "log-format"
	jsonFormat    = "json"
)

// LogFlags configure a server's log, which goes to standard error.
type LogFlags struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"Log at this level and above: debug, info (the default), warn or error."`
	LogFormat string     `default:"text" enum:"text,json" placeholder:"FORMAT" help:"text (the default), or json for one object a line."`
}

// JSON reports whether every line is to be a JSON object.
func (f LogFlags) JSON() bool { return f.LogFormat == jsonFormat }

// Logger returns the configured logger. It is for a [Server] that is running.
func (LogFlags) Logger() *slog.Logger { return slog.Default() }

// Announcer returns a logger for what is printed on standard output, in place of text, if JSON is wanted.
func (LogFlags) Announcer() *slog.Logger { return slog.New(slog.NewJSONHandler(os.Stdout, nil)) }

// Announce prints a line on standard output.
func (f LogFlags) Announce(line string) {
	if f.JSON() {
		f.Announcer().Info(line)
	} else {
		fmt.Println(line)
	}
}

// install makes this the log of the whole process, so that libraries keep to its level and format.
func (f LogFlags) install(to io.Writer) error {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if !f.JSON() {
		slog.SetDefault(slog.New(slog.NewTextHandler(to, options)))
		return nil
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(to, options)))

	// Some libraries, such as AWS's, print to os.Stderr. A crash is still reported on the real one.
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	os.Stderr = writer
	go logLines(reader, slog.Default())
	return nil
}

// logLines returns when from ends. A line that is longer than its buffer becomes several.
func logLines(from io.Reader, log *slog.Logger) {
	lines := bufio.NewReader(from)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		log.Warn(strings.TrimSpace(string(line)))
	}
}
