package api

import (
	"context"
	"encoding/json"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/links/transfer"
)

// ApplySettings are the parameters of an apply.
type ApplySettings struct {
	ImportSettings
	Name  string `query:"name" doc:"The set that the file's links are. It is the owner's, and by default yours: each has its own names."`
	Prune bool   `query:"prune" doc:"Delete the links that this set has made, and that the file no longer has. It needs a name."`
	Adopt bool   `query:"adopt" doc:"Take the file's links into the set, though they were made by hand or by another set."`
}

// Applied answers an apply.
type Applied struct {
	transfer.Plan
	Purge *Receipt `json:"purge,omitempty" doc:"One receipt for all of the file's links, and the pruned ones. A dry run has none."`
}

type applyInput struct {
	ApplySettings
	Wait
}

func (s *server) applyLinks(ctx context.Context, in *applyInput) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(h huma.Context) {
		out := newStream(h, "application/json")
		applied, err := s.apply(ctx, in, out)
		if err != nil {
			out.refuse(inQuery(s.problemOf(err)))
			return
		}
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(applied) // the caller may have gone
	}}, nil
}

func (s *server) apply(ctx context.Context, in *applyInput, file io.Reader) (*Applied, error) {
	o, err := in.options()
	if err != nil {
		return nil, err
	}
	plan, err := s.Transfer.Apply(ctx, actorOf(ctx), file, transfer.ApplyOptions{
		Options: o.Options, Sheet: o.Sheet, DryRun: o.DryRun, Set: in.Name, Owner: in.Owner, Prune: in.Prune, Adopt: in.Adopt,
	})
	if err != nil {
		return nil, err
	}
	applied := &Applied{Plan: *plan}
	if !plan.DryRun {
		applied.Purge = new(s.awaitChange(ctx, in.Wait, plan.Version).Purge)
	}
	return applied, nil
}
