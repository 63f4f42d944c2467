// Package scan counts the clicks in the archive's files that a query selects, and finds those
// that follow a place in the order of arrival. It knows nothing of where the files are kept.
package scan

import (
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
)

// Dimension is something that clicks are filtered and broken down by. The empty name
// stands for what is not known, for no referrer, and for the default domain.
type Dimension = table.Text

// The dimensions. Domain is that of the link's key, and Trigger is TriggerLink or TriggerQR.
const (
	Referrer    = table.Referrer
	Country     = table.Country
	Device      = table.Device
	OS          = table.OS
	Browser     = table.Browser
	PoP         = table.PoP
	Destination = table.Destination
	Domain      = table.Domain
	City        = table.City
	Region      = table.Region
	App         = table.App
	UTMSource   = table.UTMSource
	UTMMedium   = table.UTMMedium
	UTMCampaign = table.UTMCampaign
	Trigger     = table.Trigger
	Dimensions  = table.Texts
)

// The names of Trigger.
const (
	TriggerLink = table.TriggerLink
	TriggerQR   = table.TriggerQR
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
	// Minutes asks for Result.Minutes. It is for a short range.
	Minutes bool
}

// Result is the sums of a selection. Visitors and By are of people alone.
type Result struct {
	rollup.Counts
	// Visitors counts the distinct visitor hashes of each UTC day, exactly. Clicks that have none are not in it.
	Visitors uint64
	// Series has the quarters of an hour that had clicks, in order. Any time zone's hours and days are sums of them.
	Series []Point
	// By has the clicks of each name. Of more than MaxNames the weakest are forgotten, so that
	// counts may be too low, and their sum is then under People.
	By [Dimensions]map[string]uint64
	// Links has the clicks of the MaxLinks links that most people clicked. They are exact unless over mostLinks were clicked.
	Links map[uint64]rollup.Counts
	// Minutes has the clicks of each minute since 1970 that had any, if the query asks for them.
	Minutes map[int64]rollup.Counts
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
	MaxLinks = 10_000
)

// mostLinks are counted at once. Of more, the weakest are forgotten.
const mostLinks = 2_000_000

// Point is the clicks of a quarter of an hour.
type Point struct {
	Quarter rollup.Quarter
	rollup.Counts
}
