package formats

import (
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
)

// Link is a link as a file holds it. What the file does not say is zero. Its JSON
// is a line of our own export.
type Link struct {
	// ShortURL and State are written for people, and are not read back.
	ShortURL string `json:"shortUrl,omitempty"`
	State    string `json:"state,omitempty"`

	// Domain is a host or an origin, and is empty for the default domain.
	Domain string `json:"domain,omitempty"`
	Code   string `json:"shortCode,omitempty"`
	// Exact is set for a generated or random code, which matches in no other letter case.
	Exact bool `json:"exactCode,omitempty"`
	link.Settings
	Owner     string    `json:"owner,omitempty"`
	Set       string    `json:"set,omitempty"`
	Clicks    uint64    `json:"totalClicks"`
	Visits    int       `json:"visits,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
	DeletedAt time.Time `json:"deletedAt,omitzero"`
	// Deleted is also set where the file does not say when.
	Deleted bool `json:"deleted,omitempty"`

	// HasPassword with no PasswordHash marks a link that cannot be imported. The hash in Settings is not used.
	HasPassword  bool   `json:"hasPassword,omitempty"`
	PasswordHash string `json:"passwordHash,omitempty"`

	TakedownAt     time.Time `json:"takedownAt,omitzero"`
	TakedownReason string    `json:"takedownReason,omitempty"`
	TakedownLegal  bool      `json:"takedownLegal,omitempty"`

	DomainSettings
}

// DomainSettings are a domain's own redirects, and its brand. The first link of each domain carries them.
type DomainSettings struct {
	RootURL        string `json:"domainRootUrl,omitempty"`
	NotFoundURL    string `json:"domainNotFoundUrl,omitempty"`
	RootStatus     int    `json:"domainRootStatus,omitempty"`
	NotFoundStatus int    `json:"domainNotFoundStatus,omitempty"`
	BrandName      string `json:"domainBrandName,omitempty"`
	BrandColor     string `json:"domainBrandColor,omitempty"`
}

// Row is a link, or the reason why a line gives none. A line can give several.
type Row struct {
	Line int
	// Number counts up to File.Rows, and Size is about the bytes that the row keeps in memory.
	Number, Size int
	Link         Link
	// Refusal, if not empty, leaves in Link only enough to name it, unless Own is set.
	Refusal string
	// Own marks a link of our own export that was read whole. Though it may not be made, it may be here already.
	Own bool
}

// FileNote tells of something that was assumed, changed or left out.
type FileNote struct {
	Text string `json:"text"`
	Rows int    `json:"rows,omitempty" doc:"How many rows it is about. Left out if it is about the whole file."`
	Line int    `json:"line,omitempty" doc:"The first of them."`
	// Gap says that the file may have links which were not read.
	Gap bool `json:"-"`
}

// Notes has each text once. The texts are the program's own, which bounds them.
type Notes []FileNote

// Add counts a row under a text.
func (n *Notes) Add(line int, text string) {
	for i := range *n {
		if (*n)[i].Text == text {
			(*n)[i].Rows++
			return
		}
	}
	*n = append(*n, FileNote{Text: text, Rows: 1, Line: line})
}

// addGap is Add for a line that may have been meant as a link, and gives no row.
func (n *Notes) addGap(line int, text string) {
	n.Add(line, text)
	(*n)[slices.IndexFunc(*n, func(note FileNote) bool { return note.Text == text })].Gap = true
}
