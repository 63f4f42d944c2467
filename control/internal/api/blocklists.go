package api

import (
	"cmp"
	"context"
	"time"

	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists/listformat"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

// Blocklist is a named list.
type Blocklist struct {
	Name          string     `json:"name"`
	Allow         bool       `json:"allow" doc:"Whether its entries allow, in place of blocking."`
	Entries       int        `json:"entries" doc:"The distinct entries taken."`
	Skipped       int        `json:"skipped" doc:"The lines that gave none, but for comments and blank ones."`
	UpdatedAt     time.Time  `json:"updatedAt" doc:"When its entries last changed."`
	Source        string     `json:"source,omitempty" doc:"A subscription's scheme and host. The rest may hold a key, and is never shown."`
	Refresh       string     `json:"refresh,omitempty"`
	CheckedAt     *time.Time `json:"checkedAt,omitempty" doc:"When a refresh was last tried."`
	Error         string     `json:"error,omitempty" doc:"Why that failed. The old entries stay."`
	Suspect       bool       `json:"suspect,omitempty" doc:"Whether it failed because the list was mostly unreadable, or much smaller. A refresh with force takes it."`
	NextRefreshAt *time.Time `json:"nextRefreshAt,omitempty"`
	HeaderNames   []string   `json:"headerNames,omitempty" doc:"The headers that a subscription sends. Their values are never shown."`
}

// Blocklists is every list.
type Blocklists struct {
	Blocklists []Blocklist `json:"blocklists" nullable:"false"`
}

// SkippedLine is a line that gave no entry.
type SkippedLine struct {
	Line   int    `json:"line"`
	Text   string `json:"text"`
	Reason string `json:"reason"`
}

// LoadedBlocklist answers an upload, a subscription or a refresh.
type LoadedBlocklist struct {
	Blocklist
	Samples []SkippedLine `json:"samples" nullable:"false" doc:"The first ten lines skipped."`
	Purged
}

// Subscription asks for a list to be fetched now, and then regularly.
type Subscription struct {
	URL     string            `json:"url"`
	Refresh string            `json:"refresh,omitempty" example:"6h" doc:"How often: 12h by default."`
	Allow   bool              `json:"allow,omitempty"`
	Headers map[string]string `json:"headers,omitempty" doc:"Sent with each request, such as a key, and never on to another host."`
	Force   bool              `json:"force,omitempty" doc:"The same as force in the query."`
}

// ListChange is the parameters of the operations that change one list.
type ListChange struct {
	Name string `path:"name"`
	Wait
}

// ListLoad is the parameters of the operations that read a list's entries.
type ListLoad struct {
	ListChange
	Force bool `query:"force" doc:"Take a list that would be refused as suspect."`
}

func presentList(l blocklists.List) Blocklist {
	shown := Blocklist{Name: l.Name, Allow: l.Effect == blocklist.Allow, Entries: l.Entries, Skipped: l.Skipped, UpdatedAt: l.UpdatedAt, Error: l.Failure}
	if l.URL != "" {
		shown.Source = weburl.Origin(l.URL)
		shown.HeaderNames = l.HeaderNames()
		shown.Refresh = program.Duration(l.Refresh).String()
		shown.CheckedAt = &l.CheckedAt
		shown.NextRefreshAt = new(l.NextRefresh())
		shown.Suspect = l.Suspect()
	}
	return shown
}

func (s *server) listBlocklists(ctx context.Context, _ *struct{}) (*reply[Blocklists], error) {
	lists, err := s.Blocklists.Lists(ctx)
	return &reply[Blocklists]{Blocklists{each(lists, presentList)}}, err
}

// loadedList answers the reading of a list, given how that went.
func (s *server) loadedList(ctx context.Context, w Wait, loaded *blocklists.Loaded, err error) (*reply[LoadedBlocklist], error) {
	if problem.KindOf(err) == blocklists.SuspectList {
		return nil, problem.New(blocklists.SuspectList, "%v. Nothing has changed. To take it all the same, add ?force=true, or --force to the command", err)
	}
	if err != nil {
		return nil, err
	}
	samples := each(loaded.Samples, func(sample listformat.Sample) SkippedLine { return SkippedLine(sample) })
	return &reply[LoadedBlocklist]{LoadedBlocklist{presentList(loaded.List), samples, s.awaitAsset(ctx, w, loaded.Asset)}}, nil
}

type uploadInput struct {
	ListLoad
	Allow bool `query:"allow" doc:"Make it an allow-list."`
	Upload
}

func (s *server) uploadBlocklist(ctx context.Context, in *uploadInput) (*reply[LoadedBlocklist], error) {
	loaded, err := s.Blocklists.Upload(ctx, actorOf(ctx), blocklists.Put{Name: in.Name, Effect: blocklists.EffectOf(in.Allow), Force: in.Force}, in.file)
	return s.loadedList(ctx, in.Wait, loaded, err)
}

type subscribeInput struct {
	ListLoad
	Body Subscription
}

func (s *server) subscribeBlocklist(ctx context.Context, in *subscribeInput) (*reply[LoadedBlocklist], error) {
	var every program.Duration
	if err := every.UnmarshalText([]byte(cmp.Or(in.Body.Refresh, blocklists.DefaultRefresh))); err != nil {
		return nil, problem.New(problem.InvalidRequest, "refresh: %s", err)
	}
	put := blocklists.Put{Name: in.Name, Effect: blocklists.EffectOf(in.Body.Allow), Force: in.Force || in.Body.Force}
	from := blocklists.Source{URL: in.Body.URL, Headers: in.Body.Headers, Every: time.Duration(every)}
	loaded, err := s.Blocklists.Subscribe(ctx, actorOf(ctx), put, from)
	return s.loadedList(ctx, in.Wait, loaded, err)
}

func (s *server) refreshBlocklist(ctx context.Context, in *ListLoad) (*reply[LoadedBlocklist], error) {
	loaded, err := s.Blocklists.Refresh(ctx, actorOf(ctx), in.Name, in.Force)
	return s.loadedList(ctx, in.Wait, loaded, err)
}

func (s *server) deleteBlocklist(ctx context.Context, in *ListChange) (*reply[Purged], error) {
	asset, err := s.Blocklists.Delete(ctx, actorOf(ctx), in.Name)
	if err != nil {
		return nil, err
	}
	return &reply[Purged]{s.awaitAsset(ctx, in.Wait, asset)}, nil
}

// NewBlock asks for an entry.
type NewBlock struct {
	Entry string `json:"entry" example:"phish.example" doc:"A host, which covers its subdomains, or a URL, which covers what is beneath its path."`
	Allow bool   `json:"allow,omitempty" doc:"Allow it, whatever else blocks it."`
	Note  string `json:"note,omitempty"`
}

// Block is an entry that was added by hand.
type Block struct {
	Entry     string    `json:"entry"`
	Allow     bool      `json:"allow"`
	Note      string    `json:"note"`
	CreatedAt time.Time `json:"createdAt"`
}

// BlockList is all such entries, newest first.
type BlockList struct {
	Blocks []Block `json:"blocks" nullable:"false"`
}

// ChangedBlock answers the adding or removing of one.
type ChangedBlock struct {
	Block
	Blocked bool `json:"blocked" doc:"Whether the entry is blocked now, all lists and entries considered."`
	Purged
}

// Verdict says whether a destination is blocked, and why.
type Verdict struct {
	Blocked bool     `json:"blocked"`
	Entry   string   `json:"entry,omitempty" doc:"The entry that blocks it, or that allows it though another blocks it."`
	Lists   []string `json:"lists,omitempty" doc:"The lists that have that entry. There are none if it was added by hand."`
}

func presentBlock(b store.Block) Block {
	return Block{Entry: b.Entry.String(), Allow: b.Effect == blocklist.Allow, Note: b.Note, CreatedAt: b.CreatedAt}
}

// changedBlock answers the adding or removing of an entry, given how that went.
func (s *server) changedBlock(ctx context.Context, w Wait, b store.Block, asset wire.Asset, err error) (*reply[ChangedBlock], error) {
	if err != nil {
		return nil, err
	}
	purged := s.awaitAsset(ctx, w, asset)
	by, err := s.Blocklists.Blocking("http://" + b.Entry.String())
	return &reply[ChangedBlock]{ChangedBlock{presentBlock(b), by != nil, purged}}, err
}

func (s *server) addBlock(ctx context.Context, in *waitInput[NewBlock]) (*reply[ChangedBlock], error) {
	b, asset, err := s.Blocklists.Add(ctx, actorOf(ctx), in.Body.Entry, blocklists.EffectOf(in.Body.Allow), in.Body.Note)
	return s.changedBlock(ctx, in.Wait, b, asset, err)
}

type removeBlockInput struct {
	Wait
	Entry string `query:"entry" required:"true"`
	Allow bool   `query:"allow" doc:"Remove the entry that allows it, not the one that blocks it."`
}

func (s *server) removeBlock(ctx context.Context, in *removeBlockInput) (*reply[ChangedBlock], error) {
	b, asset, err := s.Blocklists.Remove(ctx, actorOf(ctx), in.Entry, blocklists.EffectOf(in.Allow))
	return s.changedBlock(ctx, in.Wait, b, asset, err)
}

func (s *server) listBlocks(ctx context.Context, _ *struct{}) (*reply[BlockList], error) {
	blocks, err := s.Blocklists.Blocks(ctx)
	return &reply[BlockList]{BlockList{each(blocks, presentBlock)}}, err
}

type checkInput struct {
	URL string `query:"url" required:"true" doc:"A host or a URL."`
}

func (s *server) checkBlock(ctx context.Context, in *checkInput) (*reply[Verdict], error) {
	match, lists, err := s.Blocklists.Explain(ctx, in.URL)
	if match == nil {
		return &reply[Verdict]{}, err
	}
	return &reply[Verdict]{Verdict{Blocked: match.Effect == blocklist.Block, Entry: match.Entry.String(), Lists: lists}}, err
}
