// Package table is the format of one of the archive's Parquet files: its columns, how it is
// written and merged, and how it is read a page at a time.
package table

import (
	"cmp"
	"strings"

	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/poplink"
)

// Row is a click in a file. Columns may be added, but never changed. The files of version 1 end at Domain.
type Row struct {
	Time        int64  `parquet:"time,timestamp(millisecond),delta,uncompressed"`
	LinkID      int64  `parquet:"link_id,delta"`
	Code        string `parquet:"code"`
	PoP         string `parquet:"pop,dict,uncompressed"`
	Referrer    string `parquet:"referrer,dict"`
	Country     string `parquet:"country,dict"`
	Device      string `parquet:"device,dict,uncompressed"`
	OS          string `parquet:"os,dict,uncompressed"`
	Browser     string `parquet:"browser,dict,uncompressed"`
	Bot         bool   `parquet:"bot"`
	Destination string `parquet:"destination,dict"`
	Domain      string `parquet:"domain,dict"`
	City        string `parquet:"city,dict"`
	Region      string `parquet:"region,dict"`
	App         string `parquet:"app,dict"`
	UTMSource   string `parquet:"utm_source,dict"`
	UTMMedium   string `parquet:"utm_medium,dict"`
	UTMCampaign string `parquet:"utm_campaign,dict"`
	Trigger     string `parquet:"trigger,dict"`
	Visitor     int64  `parquet:"visitor,delta,uncompressed"`
	// Delay is the ID of the click's delivery less its Time, which takes a third of the room that the ID would.
	Delay int64 `parquet:"delay,delta,uncompressed"`
}

// RowOf returns the row of a click on the link with a key.
func RowOf(c *click.Click, key, pop string, delivery int64) Row {
	domain, code := poplink.SplitKey(key)
	trigger := TriggerLink
	if c.QR {
		trigger = TriggerQR
	}
	return Row{
		Time: c.Time, LinkID: int64(c.Link), Domain: domain, Code: code, PoP: pop, Bot: c.Bot,
		Referrer: c.Referrer, Country: c.Country, Region: c.Region, City: c.City, Destination: c.Destination,
		Device: c.Device, OS: c.OS, Browser: c.Browser, App: c.App,
		UTMSource: c.UTMSource, UTMMedium: c.UTMMedium, UTMCampaign: c.UTMCampaign, Trigger: trigger,
		Visitor: int64(c.Visitor), Delay: delivery - c.Time,
	}
}

// Click is the inverse of RowOf, but for the click's Owner.
func (r *Row) Click() click.Click {
	return click.Click{
		Time: r.Time, Link: uint64(r.LinkID),
		Agent:    click.Agent{Bot: r.Bot, Device: r.Device, OS: r.OS, Browser: r.Browser, App: r.App},
		Referrer: r.Referrer, Country: r.Country, Region: r.Region, City: r.City, Destination: r.Destination,
		UTMSource: r.UTMSource, UTMMedium: r.UTMMedium, UTMCampaign: r.UTMCampaign,
		QR: r.Trigger == TriggerQR, Visitor: uint64(r.Visitor),
	}
}

// Delivery is the ID of the batch that brought the click. It is 0 in a file of version 1.
func (r *Row) Delivery() int64 { return r.Time + r.Delay }

// Compare is the order of a file's rows. Rows that it finds equal came in one batch, and keep the batch's order.
func Compare(a, b *Row) int {
	if a.LinkID != b.LinkID {
		return cmp.Compare(a.LinkID, b.LinkID)
	}
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Delay, b.Delay))
}

// The values of the trigger column.
const (
	TriggerLink = "link"
	TriggerQR   = "qr"
)

// Text is a column whose values are kept in a dictionary.
type Text int

// The Texts.
const (
	Referrer Text = iota
	Country
	Device
	OS
	Browser
	PoP
	Destination
	Domain
	City
	Region
	App
	UTMSource
	UTMMedium
	UTMCampaign
	Trigger
	Texts
)

var textNames = [Texts]string{
	"referrer", "country", "device", "os", "browser", "pop", "destination", "domain",
	"city", "region", "app", "utm_source", "utm_medium", "utm_campaign", "trigger",
}

// String is the column's name.
func (t Text) String() string { return textNames[t] }

// Texts returns the row's field for each Text.
func (r *Row) Texts() [Texts]*string {
	return [Texts]*string{
		&r.Referrer, &r.Country, &r.Device, &r.OS, &r.Browser, &r.PoP, &r.Destination, &r.Domain,
		&r.City, &r.Region, &r.App, &r.UTMSource, &r.UTMMedium, &r.UTMCampaign, &r.Trigger,
	}
}

// Detach copies the texts of a row that was read, which otherwise keep whole pages and dictionaries in memory.
func (r *Row) Detach() {
	r.Code = strings.Clone(r.Code)
	for _, text := range r.Texts() {
		*text = strings.Clone(*text)
	}
}
