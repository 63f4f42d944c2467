package backup

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
)

// Summary describes a backup.
type Summary struct {
	BeganAt time.Time `json:"beganAt"`
	// Release is that of the server that made it.
	Release      string `json:"release"`
	Links        int    `json:"links"`
	Accounts     int    `json:"accounts"`
	Keys         int    `json:"keys"`
	PoPs         int    `json:"pops"`
	AuditEntries int    `json:"auditEntries"`
	Rollups      int    `json:"rollups"`
	// RawClicks counts those in the archive's files. One that was in two files at that moment counts twice, and is restored once.
	RawClicks int64 `json:"rawClicks"`
}

// Stage is a pass over a backup's records, worded for people.
type Stage string

// The stages.
const (
	Reading   Stage = "Reading"
	Restoring Stage = "Restoring"
	Verifying Stage = "Verifying"
)

// Progress says how many records of the kind in hand a stage has dealt with.
type Progress struct {
	Stage Stage
	What  string
	Done  int
}

// Watcher is told of progress at the first record of each kind, and then now and again.
type Watcher func(Progress)

// tally counts the records of one stage.
type tally struct {
	stage  Stage
	watch  Watcher // may be nil
	counts [kinds]int
	// documents counts those of the kinds that a Summary or the reader asks about.
	documents map[string]int
	rawClicks int64
}

func (t *tally) count(k uint8) {
	const every = 1000
	t.counts[k]++
	if t.watch != nil && (t.counts[k] == 1 || t.counts[k]%every == 0) {
		t.watch(Progress{Stage: t.stage, What: noun(k), Done: t.counts[k]})
	}
}

// countDocument passes over a damaged record, which the checksum or the restore will find.
func (t *tally) countDocument(c codec, body []byte) {
	d, err := decode(c, documentKind, body)
	if err != nil || !slices.Contains([]string{store.OwnSecrets.Kind, store.Profiles.Kind, store.Keys.Kind, store.PoPs.Kind}, d.Kind) {
		return
	}
	if t.documents == nil {
		t.documents = map[string]int{}
	}
	t.documents[d.Kind]++
}

// countClicks passes over a damaged record, as countDocument does.
func (t *tally) countClicks(c codec, body []byte) {
	if p, err := decode(c, pieceKind, body); err == nil {
		t.rawClicks += p.Clicks
	}
}

func (t *tally) summary(o opening) *Summary {
	return &Summary{
		BeganAt:      o.BeganAt,
		Release:      o.Release,
		Links:        t.counts[linkKind],
		Accounts:     t.counts[accountKind] + t.documents[store.Profiles.Kind],
		Keys:         t.counts[keyKind] + t.documents[store.Keys.Kind],
		PoPs:         t.counts[popKind] + t.documents[store.PoPs.Kind],
		AuditEntries: t.counts[auditKind],
		Rollups:      t.counts[rollupKind],
		RawClicks:    t.rawClicks,
	}
}

// fingerprints stand for each kind's records, in any order, as engines read them in different ones.
type fingerprints [kinds]fingerprint

type fingerprint struct {
	count int
	sum   uint64
}

func (f *fingerprints) add(k uint8, body []byte) {
	sum := sha256.Sum256(body)
	f[k].count++
	f[k].sum += binary.BigEndian.Uint64(sum[:])
}
