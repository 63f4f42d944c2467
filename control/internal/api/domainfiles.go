package api

import (
	"context"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/store"
)

// DomainFile describes a file that PoPs serve for a domain.
type DomainFile struct {
	Name      string    `json:"name"`
	Path      string    `json:"path" doc:"Where PoPs serve it."`
	MediaType string    `json:"mediaType"`
	Bytes     int       `json:"bytes"`
	UpdatedAt time.Time `json:"updatedAt"`
}

func presentDomainFile(f store.DomainFile) DomainFile {
	return DomainFile{Name: string(f.Name), Path: "/" + f.Name.Path(), MediaType: f.MediaType, Bytes: len(f.Data), UpdatedAt: f.UpdatedAt}
}

// DomainFileName is the parameters of the operations on one file.
type DomainFileName struct {
	Domain string `path:"domain"`
	Name   string `path:"name" doc:"apple-app-site-association, assetlinks.json, security.txt, robots.txt, favicon.ico or logo."`
}

const anyBytes = "application/octet-stream"

func (s *server) mountDomainFiles() {
	const path = "/v1/domains/{domain}/files/{name}"
	route(s, "Domains", endpoint{"putDomainFile", http.MethodPut, path, "Have every PoP serve a file for a domain", admins}, s.putDomainFile, fileBody(domains.MaxFile+1))
	route(s, "Domains", endpoint{"getDomainFile", http.MethodGet, path, "Download one of a domain's files", admins}, s.getDomainFile, answers(binaryContent(anyBytes)))
	route(s, "Domains", endpoint{"removeDomainFile", http.MethodDelete, path, "Remove one of a domain's files", admins}, s.removeDomainFile)
}

type putDomainFileInput struct {
	DomainFileName
	Wait
	Upload
}

func (s *server) putDomainFile(ctx context.Context, in *putDomainFileInput) (*reply[ChangedDomain], error) {
	changed, err := s.Domains.PutFile(ctx, actorOf(ctx), in.Domain, in.Name, in.file)
	return s.changedDomain(ctx, in.Wait, changed, err)
}

// download is never shown as a page, as it may be an SVG and this is the dashboard's origin.
type download struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (s *server) getDomainFile(ctx context.Context, in *DomainFileName) (*download, error) {
	file, err := s.Domains.File(actorOf(ctx), in.Domain, in.Name)
	if err != nil {
		return nil, err
	}
	return &download{ContentType: anyBytes, Disposition: "attachment", Body: file.Data}, nil
}

type removeDomainFileInput struct {
	DomainFileName
	Wait
}

func (s *server) removeDomainFile(ctx context.Context, in *removeDomainFileInput) (*reply[ChangedDomain], error) {
	changed, err := s.Domains.RemoveFile(ctx, actorOf(ctx), in.Domain, in.Name)
	return s.changedDomain(ctx, in.Wait, changed, err)
}
