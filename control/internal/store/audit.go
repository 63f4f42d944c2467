package store

import (
	"context"
	"encoding/json"
	"time"
)

// AuditEntry says who changed what.
type AuditEntry struct {
	ID uint64 // set by the store, and growing
	At time.Time
	// Actor is an account's name, or that of a job. Key is the ID of the key that it used.
	Actor, Key     string
	Action, Target string
	// Link is the target's ID, if that is a link.
	Link *uint64
	// Before and After are nil where there was or is nothing.
	Before, After json.RawMessage
}

// AuditPage selects entries with an ID below Before or, if Oldest, with From or above,
// lowest first. The filters are off when zero.
type AuditPage struct {
	Before, From uint64
	Oldest       bool
	Limit        int
	Link         *uint64
	Actor, Key   string
	// Action is a whole one, such as "link.edit".
	Action string
	// Subjects selects the actions that begin with one of them and a dot.
	Subjects []string
	// Since is the first time that is selected, and Until the first that is not.
	Since, Until time.Time
}

// Audit is the audit log.
type Audit interface {
	// AuditLog pages through the entries, newest first unless the page says otherwise.
	AuditLog(ctx context.Context, page AuditPage) ([]AuditEntry, error)
	// ForgetAudit removes up to limit of the oldest entries, if they are from before a time, and counts them.
	ForgetAudit(ctx context.Context, before time.Time, limit int) (int, error)
}
