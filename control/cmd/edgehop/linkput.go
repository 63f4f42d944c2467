package main

import (
	"context"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/links"
)

// matchFlag belongs to the commands that change one link.
type matchFlag struct {
	IfMatch string `placeholder:"ETAG" help:"Change the link only if it still has this ETag, which \"link show\" prints."`
}

// guarding returns a client that changes the link which its user named, if that is as they saw it.
func (m matchFlag) guarding(f clientFlags) *client.Client {
	c := f.finding(links.Spelling)
	c.Conditions.IfMatch = m.IfMatch
	return c
}

type linkPutCommand struct {
	Alias       string `arg:"" help:"The link's code."`
	Destination string `arg:"" name:"url" help:"The destination."`
	domainFlag
	Settings     settingFlags `embed:"" envprefix:"EDGEHOP_PUT_"`
	KeepPassword bool         `help:"Leave the link the password that it has."`
	IfAbsent     bool         `help:"Fail if the link exists."`
	matchFlag
	waitFlag
	clientFlags
}

func (l *linkPutCommand) Run(ctx context.Context) error {
	patch, err := l.Settings.patch(time.Now())
	if err != nil {
		return err
	}
	c := l.client()
	c.Conditions.IfMatch = l.IfMatch
	if l.IfAbsent {
		c.Conditions.IfNoneMatch = "*"
	}
	wanted := api.WholeLink{NewLink: api.NewLink{Destination: l.Destination, Patch: patch}, ExpiresAt: patch.ExpiresAt, HasPassword: l.KeepPassword}
	put, err := c.Put(ctx, codeArgument{l.Alias, l.domainFlag}.code(), wanted, time.Duration(l.Wait))
	return l.show(put, err, func() { printEdited(put) })
}
