package program

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
)

// parseConfig reads a configuration file, in which each key is the name of a flag, or that of a secret one with "-file".
func parseConfig(text []byte, flags []*kong.Flag) (settings, error) {
	pairs, err := configPairs(text)
	if err != nil {
		return nil, err
	}
	found := settings{}
	seen := map[string]bool{}
	for pair := range slices.Chunk(pairs, 2) {
		key := pair[0]
		if seen[key.Value] {
			return nil, fmt.Errorf("line %d: %q is set twice", key.Line, key.Value)
		}
		seen[key.Value] = true
		if err := found.add(key.Value, pair[1], flags); err != nil {
			return nil, fmt.Errorf("line %d: %w", key.Line, err)
		}
	}
	return found, nil
}

// configPairs returns keys and values in turn.
func configPairs(text []byte) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document yaml.Node
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, errors.New("it must be one YAML document")
	}
	top := document.Content[0]
	if top.Kind != yaml.MappingNode && !isNull(top) {
		return nil, errors.New(`it must be YAML, with a line such as "log-level: warn" for each setting`)
	}
	return top.Content, nil
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func (s settings) add(key string, node *yaml.Node, flags []*kong.Flag) error {
	flag, variable := findSetting(key, flags)
	if flag == nil {
		respelled := strings.ToLower(strings.ReplaceAll(strings.TrimLeft(key, "-"), "_", "-"))
		if meant, _ := findSetting(respelled, flags); meant != nil {
			return fmt.Errorf("unknown key %q: write %q", key, respelled)
		}
		return fmt.Errorf("unknown key %q: the keys are the flags that --help lists, with no dashes before them", key)
	}
	value, err := flagText(node, flag)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	if value == "" {
		return nil
	}
	s[variable] = value
	scanner := kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: value})
	if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scanner}, reflect.New(flag.Target.Type()).Elem()); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

// findSetting returns the flag that a key is for, or nil, and the variable that stands for the key.
func findSetting(key string, flags []*kong.Flag) (*kong.Flag, string) {
	for _, flag := range flags {
		switch {
		case len(flag.Envs) == 0, flag.Envs[0] == "-", flag.Name == configFlag, flag.Name == checkFlag:
		case key == flag.Name:
			return flag, flag.Envs[0]
		case key == flag.Name+"-file" && flag.Tag.Has(secretTag):
			return flag, flag.Envs[0] + fileSuffix
		}
	}
	return nil, ""
}

// flagText spells a value as it would follow its flag.
func flagText(node *yaml.Node, flag *kong.Flag) (string, error) {
	if node.Kind != yaml.SequenceNode || !flag.IsSlice() {
		return scalarText(node)
	}
	var items []string
	for _, item := range node.Content {
		text, err := scalarText(item)
		if err != nil {
			return "", err
		}
		items = append(items, text)
	}
	return kong.JoinEscaped(items, flag.Tag.Sep), nil
}

func scalarText(node *yaml.Node) (string, error) {
	node = cmp.Or(node.Alias, node)
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("want a single value; put it in quotes if it begins with a bracket")
	case isNull(node):
		return "", nil
	default:
		return node.Value, nil
	}
}
