package reports

import (
	"context"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/links/link"
)

// LiveMinutes is how far back a live report reaches, with the present minute.
const LiveMinutes = 30

// Subject is what a report is about, whatever its period.
type Subject struct {
	Actor access.Actor
	// Link is nil for all of the actor's links. The caller must have found it for the actor.
	Link    *link.Link
	Filters Filters
}

func (s *Service) chooseFor(subject Subject) (*choice, error) {
	if subject.Link != nil {
		return s.chooseLink(subject.Link, subject.Filters)
	}
	return s.choose(subject.Actor, subject.Filters)
}

// Check refuses a subject whose filters a report would refuse. It reads no clicks.
func (s *Service) Check(subject Subject) error {
	_, err := s.chooseFor(subject)
	return err
}

// On is Link or Overview, as the subject has it.
func (s *Service) On(ctx context.Context, subject Subject, q stats.Query, detail Detail) (*Report, error) {
	query := Query{Query: q, Filters: subject.Filters, Detail: detail}
	if subject.Link != nil {
		return s.Link(ctx, subject.Link, query)
	}
	return s.Overview(ctx, subject.Actor, query)
}

// Live reports on the last LiveMinutes, and gives the clicks of each, oldest first.
func (s *Service) Live(ctx context.Context, subject Subject, zone *time.Location, top int) (*Report, []stats.Point, error) {
	if s.config.NoArchive {
		return nil, nil, errNoArchive
	}
	chosen, err := s.chooseFor(subject)
	if err != nil {
		return nil, nil, err
	}
	now := s.config.Now()
	end := now.Truncate(time.Minute).Add(time.Minute)
	start := end.Add(-LiveMinutes * time.Minute)
	window, err := stats.Query{From: start.UTC().Format(time.RFC3339), Zone: zone.String()}.Window(now)
	if err != nil {
		return nil, nil, err
	}
	selection, err := s.selection(ctx, chosen, maxLinks)
	if err != nil {
		return nil, nil, err
	}
	selection.From = start
	selection.To = end
	found, err := s.config.Archive.Scan(ctx, scan.Query{Selection: selection, Minutes: true})
	if err != nil {
		return nil, nil, explain(err)
	}
	q := &question{Service: s, choice: chosen, asked: window, window: window, first: window.From, top: min(top, MaxTop)}
	report, err := q.fromArchive(ctx, found)
	if err != nil {
		return nil, nil, err
	}
	report.From = start.In(zone)
	report.To = end.In(zone)
	var minutes []stats.Point
	for at := report.From; at.Before(end); at = at.Add(time.Minute) {
		minutes = append(minutes, stats.Point{Start: at, Counts: found.Minutes[at.Unix()/60]})
	}
	return report, minutes, nil
}
