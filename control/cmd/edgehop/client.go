package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/shared/program"
)

// clientTimeout is above the longest --wait.
const clientTimeout = 15 * time.Minute

// clientFlags are common to the commands that call the API.
type clientFlags struct {
	URL  string `name:"url" group:"Connection" default:"http://127.0.0.1:8081" placeholder:"URL" help:"The control plane's API (${default})."`
	Key  string `secret:"" group:"Connection" placeholder:"KEY" help:"The API key. By default, admin.key in the data folder."`
	Data string `group:"Connection" default:"./data" placeholder:"DIR" help:"The data folder that holds admin.key (${default})."`
	JSON bool   `name:"json" help:"Print the API's reply as JSON."`
}

// client returns one whose every call fails, and says why, if the flags cannot work.
func (f clientFlags) client() *client.Client {
	c := &client.Client{URL: f.URL, Key: strings.TrimSpace(f.Key), HTTP: &http.Client{
		Timeout:       clientTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if _, ok := weburl.Parse(c.URL); !ok {
		c.Err = fmt.Errorf("--url: %q is not a URL such as %s", c.URL, defaultAPI)
	} else if c.Key == "" {
		var err error
		if c.Key, err = secrets.ReadAdminKey(filepath.Join(f.Data, secrets.AdminKeyFile)); err != nil {
			c.Err = fmt.Errorf("%w; set EDGEHOP_KEY, or point --data at the server's data folder", err)
		}
	}
	return c
}

// finding returns a client that takes a link as it was pasted. A command that
// should not act on a link which its user did not name asks for links.Spelling.
func (f clientFlags) finding(match links.Match) *client.Client {
	c := f.client()
	c.Match = match
	return c
}

// advise replaces the API's refusal of a key with what to do about it here. Any other error stays as it is.
func (f clientFlags) advise(err error) error {
	refusal, ok := errors.AsType[*api.Problem](err)
	if !ok || refusal.Status != http.StatusUnauthorized {
		return err
	}
	file := filepath.Join(f.Data, secrets.AdminKeyFile)
	inFile, _ := secrets.ReadAdminKey(file) // with no such file, the key came from elsewhere
	if f.client().Key == inFile {
		return fmt.Errorf("%s refused the API key in %s, which is revoked or another server's: %s", f.URL, file, fileKeyAdvice)
	}
	return fmt.Errorf("%s refused the API key, which is wrong, expired, revoked or of a suspended account: set EDGEHOP_KEY to one that works, or unset it and point --data at the server's data folder", f.URL)
}

// fileKeyAdvice is for when the key in admin.key no longer works.
const fileKeyAdvice = "set EDGEHOP_KEY to another key, or remove the server's admin.key and restart the server, which writes a new key and revokes all that the old one made"

// show ends a command, given how its call went. It prints the reply as JSON, or has forPeople print it.
func (f clientFlags) show(reply any, err error, forPeople func()) error {
	if err != nil {
		return f.advise(err)
	}
	if !f.JSON {
		forPeople()
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(reply)
}

// waitFlag belongs to the commands that end in a receipt.
type waitFlag struct {
	Wait program.Duration `default:"5s" placeholder:"DURATION" help:"How long to wait for every PoP to confirm (${default})."`
}

// pageFlags belong to the commands that list part of many things.
type pageFlags struct {
	Limit  int    `default:"50" placeholder:"N" help:"How many to list, up to 1000 (${default})."`
	Cursor string `placeholder:"CURSOR" help:"Go on from an earlier page."`
}

func (f pageFlags) paging() api.Paging { return api.Paging{Cursor: f.Cursor, Limit: f.Limit} }
