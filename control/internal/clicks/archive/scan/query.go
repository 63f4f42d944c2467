// Package scan counts the clicks in the archive's files that a query selects, and finds those
// that follow a place in the order of arrival. It knows nothing of where the files are kept.
package scan

import (
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
)

// Dimension is something that clicks are filtered and broken down by. The empty name
// stands for what is not known, for no referrer, and for the default domain.
type Dimension int

// The dimensions.
const (
	Referrer Dimension = iota
	Country
	Device
	OS
	Browser
	PoP
	Destination
	// Domain is that of the link's key.
	Domain
	City
	Region
	App
	UTMSource
	UTMMedium
	UTMCampaign
	// Trigger is TriggerLink or TriggerQR.
	Trigger
	Dimensions
)

// The names of Trigger.
const (
	TriggerLink = "link"
	TriggerQR   = "qr"
)

// Selection is some of the clicks. The zero Selection is all of them.
type Selection struct {
	// Links are IDs, in any order. Nil is every link, and an empty slice is none.
	Links []uint64
	// Filters has, for a dimension, the names of which a click must have one. Case
	// matters only in Destination and the UTM values.
	Filters map[Dimension][]string
	// From and To bound the time of the click, which may equal From but not To. Zero is no bound.
	From, To time.Time
}

// Query asks for the sums of a selection.
type Query struct {
	Selection
	// TotalsOnly leaves out Result.By and Result.Links, and is several times as fast.
	TotalsOnly bool
}

// Result is the sums of a selection. All but Counts and Series are of people alone.
type Result struct {
	rollup.Counts
	// Visitors counts the distinct visitor hashes of each UTC day, exactly. Clicks that have none are not in it.
	Visitors uint64
	// Series has the quarters of an hour that had clicks, in order. Any time zone's hours and days are sums of them.
	Series []Point
	// By has the clicks of each name. Of more than MaxNames the weakest are forgotten, so that
	// counts may be too low, and their sum is then under People.
	By [Dimensions]map[string]uint64
	// Links has the clicks of each link. Of more than MaxLinks the weakest are forgotten likewise.
	Links map[uint64]uint64
	// Since is zero if the archive has every counted click of the selection's range of time.
	// Otherwise it has them all only from then on, and the sums include what it has from before.
	Since time.Time
	// DetailSince, if not zero, says that the range has clicks before then that were archived
	// without a visitor or the dimensions from City on.
	DetailSince time.Time
}

// The most entries in a breakdown of a Result.
const (
	MaxNames = 50_000
	MaxLinks = 2_000_000
)

// Point is the clicks of a quarter of an hour.
type Point struct {
	Quarter rollup.Quarter
	rollup.Counts
}
