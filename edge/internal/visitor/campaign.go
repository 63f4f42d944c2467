package visitor

import (
	"bytes"
	"net/url"
	"strings"
	"time"

	"github.com/edgehop/edgehop/shared/plaintext"
)

const (
	// maxEncodedTag is how many bytes of a UTM value are read, and maxTag how many characters are kept.
	maxEncodedTag = 600
	maxTag        = 100
	// In each tagPeriod, visits may bring maxLinkTags new values to a link, and maxTags to all links.
	tagPeriod   = time.Hour
	maxLinkTags = 500
	maxTags     = 1 << 15
	// OtherTag stands for the values past those limits.
	OtherTag = "(other)"
)

// Tags are the values of utm_source, utm_medium and utm_campaign, in that order, still percent-encoded.
type Tags [3][]byte

var tagNames = [len(Tags{})]string{"utm_source", "utm_medium", "utm_campaign"}

// Fill sets those that are empty from a query. It copies nothing.
func (t *Tags) Fill(query []byte) {
	for len(query) > 0 {
		var parameter []byte
		parameter, query, _ = bytes.Cut(query, []byte("&"))
		if !bytes.HasPrefix(parameter, []byte("utm_")) {
			continue
		}
		name, value, _ := bytes.Cut(parameter, []byte("="))
		for i := range t {
			if len(t[i]) == 0 && string(name) == tagNames[i] {
				t[i] = value[:min(len(value), maxEncodedTag)]
			}
		}
	}
}

// FillFromURL is Fill for a URL's query.
func (t *Tags) FillFromURL(address []byte) {
	if at := bytes.IndexByte(address, '?'); at >= 0 && bytes.IndexByte(address[:at], '#') < 0 {
		query, _, _ := bytes.Cut(address[at+1:], []byte("#"))
		t.Fill(query)
	}
}

// Campaigns turns UTM values into text, and bounds how many a visitor can make up. It is for one goroutine.
type Campaigns struct {
	ofOwners   memo[string]
	ofVisitors map[string]string
	brought    map[uint64]int
	period     int64
}

// NewCampaigns returns one that has seen no value.
func NewCampaigns() *Campaigns {
	return &Campaigns{ofOwners: newMemo(decodeTag), ofVisitors: map[string]string{}, brought: map[uint64]int{}}
}

// OfDestination returns a value that the link's owner chose.
func (c *Campaigns) OfDestination(encoded []byte) string { return c.ofOwners.get(encoded) }

// OfVisit returns a value that came with a visit to a link, at a time in Unix milliseconds.
func (c *Campaigns) OfVisit(encoded []byte, link uint64, millis int64) string {
	// Visits are queued slightly out of order, so the period just before does not begin a new one.
	if period := millis / tagPeriod.Milliseconds(); period != c.period && period != c.period-1 {
		c.period = period
		clear(c.ofVisitors)
		clear(c.brought)
	}
	if text, known := c.ofVisitors[string(encoded)]; known {
		return text
	}
	if c.brought[link] == maxLinkTags || len(c.ofVisitors) == maxTags {
		return OtherTag
	}
	c.brought[link]++
	text := decodeTag(string(encoded))
	c.ofVisitors[string(encoded)] = text
	return text
}

// decodeTag reads a value as browsers do, to whom a broken escape stands for itself.
func decodeTag(encoded string) string {
	pieces := strings.Split(strings.ReplaceAll(encoded, "+", " "), "%")
	for i := 1; i < len(pieces); i++ {
		escaped := "%" + pieces[i]
		decoded, err := url.PathUnescape(escaped)
		if err != nil {
			decoded = escaped
		}
		pieces[i] = decoded
	}
	return plaintext.Line(strings.Join(pieces, ""), maxTag)
}
