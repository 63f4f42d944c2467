package main

import "context"

type unknownCodesCommand struct {
	Limit int `default:"50" placeholder:"N" help:"How many to list, up to 1,000 (${default})."`
	clientFlags
}

func (*unknownCodesCommand) Help() string {
	return `Give a misprint a link with "edgehop shorten URL --alias CODE", and it leaves the list.`
}

func (u *unknownCodesCommand) Run(ctx context.Context) error {
	list, err := u.client().UnknownCodes(ctx, u.Limit)
	return u.show(list, err, func() {
		rows := [][]string{{"CODE", "DOMAIN", "REQUESTS", "LAST ASKED FOR"}}
		for _, c := range list.Codes {
			rows = append(rows, []string{c.Code, c.Host, count(c.Requests), formatTime(&c.LastAskedAt)})
		}
		printRows(rows, "Nobody has asked for a code that has no link.")
	})
}
