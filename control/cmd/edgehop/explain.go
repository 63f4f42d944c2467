package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
)

type explainCommand struct {
	codeArgument
	Country  string   `placeholder:"CODE" help:"The visitor's country, such as DE."`
	Device   []string `placeholder:"NAME" help:"ios, android, windows, macos or linux; and mobile, tablet or desktop."`
	Language string   `placeholder:"TAG" help:"The visitor's first language, such as de-AT."`
	Path     string   `placeholder:"PATH" help:"What follows the code."`
	Query    string   `placeholder:"QUERY" help:"The visit's query, such as utm_source=mail."`
	At       string   `placeholder:"WHEN" help:"Another time than now: 2h, 2030-01-31 or 2030-01-31T12:00:00Z."`
	PoP      string   `name:"pop" placeholder:"NAME" help:"Use this PoP's module, which may be a canary."`
	clientFlags
}

func (*explainCommand) Help() string {
	return `It runs the module that PoPs run, and neither counts a click nor uses up a visit. Example:

  edgehop explain app --country DE --device ios`
}

func (e *explainCommand) Run(ctx context.Context) (err error) {
	s := api.Scenario{Country: e.Country, Devices: e.Device, Language: e.Language, Path: e.Path, Query: e.Query, PoP: e.PoP}
	if e.At != "" {
		if s.At, err = parseStart("--at", e.At, time.Now()); err != nil {
			return err
		}
	}
	explanation, err := e.finding(links.Loose).Explain(ctx, e.code(), s)
	return e.show(explanation, err, func() { printExplanation(explanation) })
}

func printExplanation(e *api.Explanation) {
	rows := [][]string{{"Answer", strconv.Itoa(e.Status) + " " + e.Location}, {"Why", reasonFor(e)}, {"Module", shortHash(e.Module)}}
	if e.ModuleError != "" {
		rows = append(rows, []string{"", "The uploaded one failed: " + e.ModuleError})
	}
	if e.Link.HasPassword || e.Link.MaxVisits > 0 {
		rows = append(rows, []string{"But first", "The visit must get past the link's password or limit on visits."})
	}
	for i, verdict := range e.Rules {
		outcome := "No: " + verdict.Why + "."
		if verdict.Matches {
			outcome = "Matches, but was not used."
			if i+1 == e.Rule {
				outcome = "Wins: " + verdict.Why + "."
			}
		}
		rows = append(rows, []string{"", ""}, []string{"Rule " + strconv.Itoa(i+1), describeRule(e.Link.Rules[i])}, []string{"", outcome})
	}
	printTable(rows)
}

func reasonFor(e *api.Explanation) string {
	switch {
	case e.BlockedBy != "":
		return "That destination is blocked, by " + e.BlockedBy + "."
	case e.Fallback:
		return "The link has expired, and goes to its fallback."
	case e.Link.State != "active":
		return "The link is " + e.Link.State + "."
	case e.Link.Template && e.Status == http.StatusNotFound:
		return `The module refuses this visit. A template takes no "." or ".." into its destination's path.`
	case e.Location == "":
		return "The module refuses this visit."
	case e.Rule > 0 && e.Rule <= len(e.Link.Rules) && len(e.Link.Rules[e.Rule-1].Split) > 0:
		return fmt.Sprintf("Rule %d is the first that matches, and this is one draw of its split.", e.Rule)
	case e.Rule > 0:
		return fmt.Sprintf("Rule %d is the first that matches.", e.Rule)
	default:
		return "No rule applies, so it goes to the link's own destination."
	}
}
