package transfer

import (
	"context"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// batchBytes ends a batch of long rows early, to bound its memory and its transaction.
const batchBytes = 4 << 20

// Options are those of one import.
type Options struct {
	// DryRun gives the same summary, and changes nothing.
	DryRun bool
	// StopAtWarning makes a dry run of the import of a file that has a Warning.
	StopAtWarning bool
	formats.Options
	// Owner, if not empty, names the account or team that gets every link, in place of those in the file.
	Owner string
	// Sheet names one of a workbook's.
	Sheet string
	// Progress and Refused may be nil. They are called on the caller's goroutine,
	// and not at all for a file that is refused whole.
	Progress func(Progress)
	Refused  func(Refusal)
}

// Import makes the links of a file in any format that package formats knows. A refused row
// does not hold back the others, and no link is ever changed, so after an error or
// a correction the same file can be imported again.
func (s *Service) Import(ctx context.Context, actor access.Actor, upload io.Reader, o Options) (summary *Summary, err error) {
	err = s.receive(actor, upload, func(file *os.File, saved *io.SectionReader) error {
		summary, err = s.importFile(ctx, actor, file, saved, o)
		return err
	})
	return summary, err
}

// job is one import.
type job struct {
	*Service
	// owner is the one that Options name, or 0.
	owner store.Account
	Options
	actor   access.Actor
	storing *links.Import

	summary    Summary
	notes      formats.Notes
	perDomain  map[string]int
	domainRows map[string]domainRow
}

// batch is rows for one transaction. done counts the file's rows through its last.
type batch struct {
	rows        []formats.Row
	bytes, done int
}

func (s *Service) importFile(ctx context.Context, actor access.Actor, upload *os.File, saved *io.SectionReader, o Options) (*Summary, error) {
	owner, refusal := s.config.Links.Recipient(actor, &o.Owner)
	if refusal != nil {
		return nil, refusal
	}
	file, outline, err := s.openFor(ctx, actor, upload, saved, o)
	if err != nil {
		return nil, err
	}
	o.DryRun = o.DryRun || o.StopAtWarning && file.Warning != ""
	j := &job{
		Service: s, Options: o, actor: actor, owner: owner, storing: s.config.Links.NewImport(actor, o.DryRun), perDomain: map[string]int{}, domainRows: map[string]domainRow{},
		summary: Summary{
			DryRun: o.DryRun, Format: file.Format, Rows: file.Rows, Warning: file.Warning, Outline: outline,
			Domains: []DomainCount{}, Notes: []formats.FileNote{}, Samples: []Sample{}, Refusals: []Refusal{},
		},
	}
	if err := j.run(ctx, file); err != nil {
		return nil, err
	}
	if err := j.setDomainSettings(ctx); err != nil {
		return nil, err
	}
	j.countDomains()
	j.summary.Notes = append(append(j.summary.Notes, file.Notes...), j.notes...)
	return &j.summary, nil
}

// checkDomain refuses once what would otherwise be refused for every row.
func (s *Service) checkDomain(actor access.Actor, typed string) error {
	_, refusal := s.config.Domains.Find(typed)
	if refusal != nil && actor.IsAdmin() {
		_, refusal = s.config.Domains.Parse(typed)
	}
	if refusal != nil {
		return refusal
	}
	return nil
}

// openFor is open, once the actor's choice of a domain has been checked.
func (s *Service) openFor(ctx context.Context, actor access.Actor, upload *os.File, saved *io.SectionReader, o Options) (*formats.File, Outline, error) {
	if err := s.checkDomain(actor, o.Domain); err != nil {
		return nil, Outline{}, err
	}
	file, outline, err := s.open(ctx, upload, saved, o)
	if err != nil {
		return nil, outline, &FileError{Outline: outline, Err: err}
	}
	return file, outline, nil
}

func (j *job) run(ctx context.Context, file *formats.File) error {
	j.report(0)
	return eachBatch(ctx, file, func(b batch) error {
		err := j.store(ctx, b.rows)
		if err == nil {
			j.report(b.done)
		}
		return err
	})
}

// eachBatch reads the next batch while the last is taken.
func eachBatch(ctx context.Context, file *formats.File, take func(batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var reading errgroup.Group
	batches := make(chan batch)
	reading.Go(func() error {
		defer close(batches)
		return read(ctx, file, batches)
	})
	for b := range batches {
		if err := take(b); err != nil {
			cancel()
			_ = reading.Wait() // it has only been cancelled
			return err
		}
	}
	return reading.Wait()
}

func read(ctx context.Context, file *formats.File, batches chan<- batch) error {
	var b batch
	send := func() error {
		select {
		case batches <- b:
			b = batch{rows: make([]formats.Row, 0, len(b.rows)), done: b.done}
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := file.Read(ctx, func(row *formats.Row) error {
		b.rows = append(b.rows, *row)
		b.bytes += row.Size
		b.done = row.Number
		if len(b.rows) < links.ImportBatch && b.bytes < batchBytes {
			return nil
		}
		return send()
	})
	if err != nil || len(b.rows) == 0 {
		return err
	}
	return send()
}

func (j *job) report(done int) {
	if j.Progress != nil {
		j.Progress(Progress{Done: done, Total: j.summary.Rows})
	}
}

func (j *job) store(ctx context.Context, rows []formats.Row) error {
	incoming := make([]link.Link, 0, len(rows))
	for i := range rows {
		if rows[i].Refusal == "" {
			incoming = append(incoming, j.linkOf(&rows[i]))
		}
	}
	outcomes, err := j.storing.Add(ctx, incoming)
	if err != nil {
		return err
	}
	for i := range rows {
		outcome := links.Result{Refusal: &problem.Error{Detail: rows[i].Refusal}}
		if rows[i].Refusal == "" {
			outcome = outcomes[0]
			outcomes = outcomes[1:]
		}
		if err := j.count(ctx, &rows[i], outcome); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) count(ctx context.Context, row *formats.Row, outcome links.Result) error {
	// A link that we exported may be one that could not be made today, or not from this file.
	if outcome.Refusal != nil && row.Own {
		here, err := j.storing.Existing(ctx, j.linkOf(row), row.Link.HasPassword)
		if err != nil {
			return err
		}
		if here != nil {
			outcome = links.Result{Reused: true, Link: here}
		}
	}
	if outcome.Refusal != nil {
		j.countRefusal(refusalOf(row, outcome.Refusal.Detail))
		return nil //nolint:nilerr // a refused row does not end the import
	}
	j.countLink(row.Line, outcome.Link, outcome.Reused)
	j.noteLosses(row, outcome)
	return nil
}
