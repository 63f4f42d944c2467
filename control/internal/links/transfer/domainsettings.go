package transfer

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// domainRow is what a file says of a domain, and the line that said it.
type domainRow struct {
	line     int
	settings formats.DomainSettings
}

func settingsOf(d domains.Domain) formats.DomainSettings {
	return formats.DomainSettings{
		RootURL: d.RootURL, RootStatus: d.RootStatus, NotFoundURL: d.NotFoundURL, NotFoundStatus: d.NotFoundStatus,
		BrandName: d.BrandName, BrandColor: d.BrandColor,
	}
}

// filledFrom returns the settings, with those of other that they lack. A redirect and its status go together.
func filledFrom(s, other formats.DomainSettings) formats.DomainSettings {
	if s.RootURL == "" && other.RootURL != "" {
		s.RootURL = other.RootURL
		s.RootStatus = other.RootStatus
	}
	if s.NotFoundURL == "" && other.NotFoundURL != "" {
		s.NotFoundURL = other.NotFoundURL
		s.NotFoundStatus = other.NotFoundStatus
	}
	s.BrandName = cmp.Or(s.BrandName, other.BrandName)
	s.BrandColor = cmp.Or(s.BrandColor, other.BrandColor)
	return s
}

// setDomainSettings gives each domain those of the file's that it lacks.
func (j *job) setDomainSettings(ctx context.Context) error {
	const leftOut = "Domains' brands, and their own redirects for / and for unknown codes, are not imported "
	for _, name := range slices.Sorted(maps.Keys(j.domainRows)) {
		d := j.config.Domains.Get(name)
		row := j.domainRows[name]
		here := settingsOf(d)
		merged := filledFrom(here, row.settings)
		if merged != filledFrom(row.settings, merged) {
			j.notes.Add(row.line, leftOut+"where the domain has others")
		}
		switch {
		case merged == here:
		case !j.actor.IsAdmin() || j.Domain != "":
			j.notes.Add(row.line, leftOut+"by a member, or with --domain")
		case !j.DryRun:
			err := j.editDomain(ctx, d, merged)
			if problem.KindOf(err) != "" {
				j.notes.Add(row.line, leftOut+"where they are blocked, not valid here, or too new for a PoP")
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) editDomain(ctx context.Context, d domains.Domain, s formats.DomainSettings) error {
	_, err := j.config.Domains.Edit(ctx, j.actor, d.Host, domains.Settings{
		RootURL: &s.RootURL, RootStatus: new(cmp.Or(s.RootStatus, http.StatusFound)),
		NotFoundURL: &s.NotFoundURL, NotFoundStatus: new(cmp.Or(s.NotFoundStatus, http.StatusFound)),
		BrandName: &s.BrandName, BrandColor: &s.BrandColor,
	})
	return err
}
