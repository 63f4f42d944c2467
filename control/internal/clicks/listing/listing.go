// Package listing is the form in which single clicks are given out, by the API and by webhooks alike.
package listing

import "time"

// Latest is the cursor that passes over every click that has arrived.
const Latest = "latest"

// Click is one redirect. What is not known is empty.
type Click struct {
	ID          string    `json:"id" doc:"The same whenever the click is listed with the same filters."`
	Time        time.Time `json:"time"`
	ShortCode   string    `json:"shortCode"`
	ShortURL    string    `json:"shortUrl"`
	Domain      string    `json:"domain"`
	Bot         bool      `json:"bot"`
	Visitor     string    `json:"visitor" doc:"The same for one address and browser during one UTC day, and unrelated on the next."`
	Referrer    string    `json:"referrer" doc:"A host."`
	UTMSource   string    `json:"utmSource"`
	UTMMedium   string    `json:"utmMedium"`
	UTMCampaign string    `json:"utmCampaign"`
	Trigger     string    `json:"trigger" enum:"link,qr"`
	Country     string    `json:"country"`
	Region      string    `json:"region"`
	City        string    `json:"city"`
	Device      string    `json:"device"`
	OS          string    `json:"os"`
	Browser     string    `json:"browser"`
	App         string    `json:"app" doc:"The app whose own browser it was."`
	PoP         string    `json:"pop"`
	Destination string    `json:"destination" doc:"The one that was chosen, for a link with rules."`
}

// Page is some clicks, in order of arrival.
type Page struct {
	Clicks []Click
	// Cursor is never empty.
	Cursor string
	// More says that the page ended before the clicks that have arrived did.
	More bool
	// Missed says that the page may have passed over clicks that this node's archive lacks.
	Missed bool
}
