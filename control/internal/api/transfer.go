package api

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// JSONLines is the media type of a stream of JSON values, one to a line.
const JSONLines = "application/x-ndjson"

// ImportSettings are the parameters of an import.
type ImportSettings struct {
	DryRun   bool   `query:"dryRun" doc:"Say what would happen, and change nothing."`
	Domain   string `query:"domain" doc:"Put every link on this domain."`
	Owner    string `query:"owner" doc:"Give every link to this account or team."`
	Dates    string `query:"dates" enum:"dmy,mdy" doc:"Whether 03/04/2024 has the day or the month first, if the file does not show it."`
	Zone     string `query:"tz" example:"Europe/Lisbon" doc:"The IANA time zone of a start or an expiry that is a date alone. UTC by default."`
	Encoding string `query:"encoding" example:"windows-1252" doc:"The WHATWG label of text that is not UTF-8, and has no byte-order mark."`
	Sheet    string `query:"sheet" doc:"Which of a workbook's to read. By default, the one that has URLs."`
	Site     string `query:"site" example:"https://www.example.com" doc:"What goes before destinations that are paths, such as /pricing."`

	ShortColumn       string `query:"shortColumn" doc:"The column of short links or aliases, by its name or its number from 1. The word none gives every link a new code."`
	DestinationColumn string `query:"destinationColumn" doc:"The column of destinations, in the same way."`
}

func zoneNamed(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, problem.New(problem.InvalidRequest, "tz: %.60q is not an IANA time zone, such as Europe/Lisbon", name)
	}
	return zone, nil
}

func (s ImportSettings) options() (transfer.Options, error) {
	zone, err := zoneNamed(s.Zone)
	if err != nil {
		return transfer.Options{}, err
	}
	return transfer.Options{DryRun: s.DryRun, Sheet: s.Sheet, Owner: s.Owner, Options: formats.Options{
		Domain: s.Domain, Dates: formats.Order(s.Dates), Zone: zone, Encoding: s.Encoding, Site: s.Site, ShortColumn: s.ShortColumn, DestinationColumn: s.DestinationColumn,
	}}, nil
}

// ImportEvent is a line of an import's stream, and has one of these. The last has the summary or the error.
type ImportEvent struct {
	Progress *transfer.Progress `json:"progress,omitempty"`
	Refusal  *transfer.Refusal  `json:"refusal,omitempty"`
	Summary  *transfer.Summary  `json:"summary,omitempty"`
	Error    *Problem           `json:"error,omitempty"`
}

type importInput struct {
	ImportSettings
	Accept string `header:"Accept" doc:"application/x-ndjson streams the progress and every refusal, before the summary."`
}

func (s *server) importLinks(ctx context.Context, in *importInput) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(h huma.Context) {
		out := newStream(h, "application/json")
		o, err := in.options()
		if err != nil {
			out.refuse(s.problemOf(err))
			return
		}
		streamed := strings.Contains(in.Accept, JSONLines)
		// A write fails only if the caller has gone, which ends ctx too.
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		if streamed {
			out.contentType = JSONLines
			o.Refused = func(r transfer.Refusal) { _ = encoder.Encode(ImportEvent{Refusal: &r}) }
			o.Progress = func(p transfer.Progress) {
				_ = encoder.Encode(ImportEvent{Progress: &p})
				_ = out.control.Flush()
			}
		}
		summary, err := s.Transfer.Import(ctx, actorOf(ctx), out, o)
		switch {
		case err != nil && out.begun:
			_ = encoder.Encode(ImportEvent{Error: s.problemOf(err)})
		case err != nil:
			out.refuse(inQuery(s.problemOf(err)))
		case streamed:
			_ = encoder.Encode(ImportEvent{Summary: summary})
		default:
			_ = encoder.Encode(summary)
		}
	}}, nil
}

// inQuery is for a call whose body is a file, so that any field at fault is a parameter.
func inQuery(p *Problem) *Problem {
	for _, detail := range p.Errors {
		detail.Location = strings.Replace(detail.Location, "body.", "query.", 1)
	}
	return p
}

// ExportQuery selects the links of an export.
type ExportQuery struct {
	LinkFilter
	Order          string `query:"sort" default:"oldest" enum:"newest,oldest,clicks" doc:"By when a link was added here, or the top 1,000 by clicks."`
	IncludeDeleted string `query:"includeDeleted" enum:"true,false" doc:"By default an export with a filter leaves them out, as the list does, and one with none has every link."`
}

type exportInput struct {
	ExportQuery
	Format string `query:"format" enum:"csv,jsonl" default:"csv"`
}

func (s *server) exportLinks(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
	q, err := in.query()
	if err != nil {
		return nil, err
	}
	q.Order = catalog.Order(in.Order)
	q.IncludeDeleted = in.IncludeDeleted == "true" || in.IncludeDeleted == "" && !q.Narrows()
	return &huma.StreamResponse{Body: func(h huma.Context) {
		format := formats.Format(in.Format)
		out := newStream(h, format.ContentType())
		out.fileName = "edgehop-links." + in.Format
		s.endFile(ctx, out, "an export", s.Transfer.Export(ctx, actorOf(ctx), q, format, out))
	}}, nil
}

// BackupType is the media type of a backup.
const BackupType = "application/octet-stream"

type backupInput struct {
	SkipArchive bool `query:"skipArchive" doc:"Leave out the archive of raw clicks. Their counts are still in the backup."`
}

func (s *server) backUp(ctx context.Context, in *backupInput) (*huma.StreamResponse, error) {
	write := s.Backup.Write
	if in.SkipArchive {
		write = s.Backup.WriteWithoutArchive
	}
	return &huma.StreamResponse{Body: func(h huma.Context) {
		out := newStream(h, BackupType)
		out.fileName = "edgehop.backup"
		s.endFile(ctx, out, "a backup", write(ctx, actorOf(ctx), out))
	}}, nil
}
