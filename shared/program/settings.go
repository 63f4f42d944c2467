package program

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

const (
	configFlag = "config"
	checkFlag  = "check"
	// secretTag marks a flag whose value may come from a file.
	secretTag = "secret"
	// maxSettingsFile bounds the configuration file, and that of each secret.
	maxSettingsFile = 1 << 20
)

// settings are what files say, by the name of the variable that would say the same.
type settings map[string]string

// scout returns a parser for a first look at the command line. It is apart from the one that
// parses it, as a look marks flags as set. It opens no file, as a named pipe can be read only once.
func scout[Grammar any](options ...kong.Option) *kong.Kong {
	skip := kong.MapperFunc(func(c *kong.DecodeContext, _ reflect.Value) error {
		_, err := c.Scan.PopValue("file")
		return err
	})
	return kong.Must(new(Grammar), append(slices.Clip(options), kong.TypeMapper(reflect.TypeFor[*os.File](), skip))...)
}

// loadSettings turns the files into variables of this process, where kong and libraries find them.
// They are in no other process's environment, and a restart reads the files again.
func (p *process) loadSettings(parser *kong.Kong, secretVariables []string) error {
	line, err := kong.Trace(parser, os.Args[1:])
	if err != nil {
		return err
	}
	defer func() { p.json = givenValue(line, logFormatFlag) == jsonFormat }()
	if p.inherited.Failure == "" {
		p.settings, err = readSettings(line, secretVariables)
	} else {
		p.settings = p.inherited.Settings
	}
	for name, value := range p.settings {
		if failure := os.Setenv(name, value); failure != nil {
			return fmt.Errorf("the value of %s has a NUL byte", name)
		}
	}
	return err
}

// readSettings leaves out what a flag or a variable says.
func readSettings(line *kong.Context, secretVariables []string) (settings, error) {
	found := settings{}
	if path := givenValue(line, configFlag); path != "" {
		text, err := readSmallFile(path)
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		found, err = parseConfig(text, line.Flags())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	for name := range found {
		secret := strings.TrimSuffix(name, fileSuffix)
		if os.Getenv(secret) != "" || os.Getenv(secret+fileSuffix) != "" {
			delete(found, name)
		}
	}
	for _, flag := range line.Flags() {
		if flag.Tag.Has(secretTag) && !onCommandLine(line, flag) {
			secretVariables = append(secretVariables, flag.Envs...)
		}
	}
	for _, name := range secretVariables {
		if err := found.readSecret(name); err != nil {
			return found, err
		}
	}
	return found, nil
}

// fileSuffix makes the name of the variable that says where a secret is.
const fileSuffix = "_FILE"

func (s settings) readSecret(name string) error {
	fileVariable := name + fileSuffix
	path := cmp.Or(os.Getenv(fileVariable), s[fileVariable])
	if path == "" {
		return nil
	}
	if os.Getenv(name) != "" || s[name] != "" {
		return fmt.Errorf("both %s and %s are set: keep one", name, fileVariable)
	}
	text, err := readSmallFile(path)
	if err != nil {
		return fmt.Errorf("%s: %w", fileVariable, err)
	}
	s[name] = strings.TrimRight(string(text), "\r\n")
	if s[name] == "" {
		return fmt.Errorf("%s: %s is empty", fileVariable, path)
	}
	return nil
}

func readSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // the operator names it
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSettingsFile+1))
	if len(text) > maxSettingsFile {
		return nil, errors.New(path + " is larger than 1 MiB")
	}
	return text, err
}

func onCommandLine(line *kong.Context, flag *kong.Flag) bool {
	return slices.ContainsFunc(line.Path, func(part *kong.Path) bool { return part.Flag == flag })
}

// givenValue returns what the command line or a variable gives a flag of text, before it has been parsed.
func givenValue(line *kong.Context, name string) string {
	for _, flag := range line.Flags() {
		if flag.Name != name {
			continue
		}
		if onCommandLine(line, flag) {
			return fmt.Sprint(line.FlagValue(flag))
		}
		return os.Getenv(flag.Envs[0])
	}
	return ""
}
