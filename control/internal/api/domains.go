package api

import (
	"context"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/domains"
)

// DomainChanges set a domain's own redirects, and its brand. One that is left out stays as it is, and an empty one is removed.
type DomainChanges struct {
	RootURL        *string `json:"rootUrl,omitempty" doc:"Where a visit to / goes."`
	NotFoundURL    *string `json:"notFoundUrl,omitempty" doc:"Where a visit to an unknown code goes. {path} in it, and {1} to {9}, take the visit's path."`
	RootStatus     *int    `json:"rootStatus,omitempty" enum:"301,302" doc:"302 by default."`
	NotFoundStatus *int    `json:"notFoundStatus,omitempty" enum:"301,302" doc:"302 by default."`
	BrandName      *string `json:"brandName,omitempty" doc:"A name for the pages that visitors see. Up to 80 characters."`
	BrandColor     *string `json:"brandColor,omitempty" example:"#0a7d55" doc:"Their colour."`
}

// NewDomain asks for a short domain.
type NewDomain struct {
	Name    string `json:"name" example:"go.example.com" doc:"A host. Put a scheme before it if its short URLs are to have another than the base URL's."`
	AliasOf string `json:"aliasOf,omitempty" doc:"Another domain, whose links this host answers in place of having its own."`
	DomainChanges
}

// Domain is a host with links of its own, or an alias of one.
type Domain struct {
	Name           string       `json:"name"`
	BaseURL        string       `json:"baseUrl" doc:"What its short URLs start with."`
	Default        bool         `json:"default"`
	AliasOf        string       `json:"aliasOf,omitempty" doc:"The domain whose links this host answers, if it has none of its own."`
	RootURL        string       `json:"rootUrl,omitempty"`
	NotFoundURL    string       `json:"notFoundUrl,omitempty"`
	RootStatus     int          `json:"rootStatus,omitempty" doc:"Left out for 302."`
	NotFoundStatus int          `json:"notFoundStatus,omitempty" doc:"Left out for 302."`
	BrandName      string       `json:"brandName,omitempty"`
	BrandColor     string       `json:"brandColor,omitempty"`
	Files          []DomainFile `json:"files,omitempty" doc:"Its own. An alias also has those of its domain."`
	Teams          []string     `json:"teams,omitempty" doc:"If there are any, only their members make links on it, beside admins and editors."`
	CreatedAt      *time.Time   `json:"createdAt,omitempty"`
}

// DomainList has the default domain first.
type DomainList struct {
	Domains []Domain `json:"domains" nullable:"false"`
}

// ChangedDomain answers the adding or editing of a domain.
type ChangedDomain struct {
	Domain
	Purged
}

func (s *server) presentDomain(d domains.Domain) Domain {
	return Domain{
		Name: d.Host, BaseURL: d.Origin, Default: d.Default, AliasOf: d.Target, RootURL: d.RootURL, NotFoundURL: d.NotFoundURL, CreatedAt: optionalTime(d.CreatedAt),
		RootStatus: d.RootStatus, NotFoundStatus: d.NotFoundStatus, BrandName: d.BrandName, BrandColor: d.BrandColor,
		Files: each(s.Domains.Files(d), presentDomainFile), Teams: s.Accounts.NamesOf(d.Teams),
	}
}

func (s *server) listDomains(context.Context, *struct{}) (*reply[DomainList], error) {
	return &reply[DomainList]{DomainList{each(s.Domains.ListWithAliases(), s.presentDomain)}}, nil
}

func (s *server) addDomain(ctx context.Context, in *waitInput[NewDomain]) (*reply[ChangedDomain], error) {
	changed, err := s.Domains.AddAlias(ctx, actorOf(ctx), in.Body.Name, in.Body.AliasOf, domains.Settings(in.Body.DomainChanges))
	return s.changedDomain(ctx, in.Wait, changed, err)
}

// DomainName is the parameters of the operations on one domain.
type DomainName struct {
	Name string `path:"domain"`
	Wait
}

type editDomainInput struct {
	DomainName
	Body DomainChanges
}

func (s *server) editDomain(ctx context.Context, in *editDomainInput) (*reply[ChangedDomain], error) {
	changed, err := s.Domains.Edit(ctx, actorOf(ctx), in.Name, domains.Settings(in.Body))
	return s.changedDomain(ctx, in.Wait, changed, err)
}

// changedDomain answers a change to a domain, given how that went.
func (s *server) changedDomain(ctx context.Context, w Wait, changed *domains.Changed, err error) (*reply[ChangedDomain], error) {
	if err != nil {
		return nil, err
	}
	return &reply[ChangedDomain]{ChangedDomain{s.presentDomain(changed.Domain), s.awaitAsset(ctx, w, changed.Asset)}}, nil
}

func (s *server) removeDomain(ctx context.Context, in *DomainName) (*reply[Purged], error) {
	asset, err := s.Domains.Remove(ctx, actorOf(ctx), in.Name)
	if err != nil {
		return nil, err
	}
	return &reply[Purged]{s.awaitAsset(ctx, in.Wait, asset)}, nil
}
