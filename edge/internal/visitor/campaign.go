package visitor

import (
	"bytes"
	"net/url"
	"strings"

	"github.com/edgehop/edgehop/shared/plaintext"
)

const (
	// maxEncodedTag is how many bytes of a UTM value are read, and maxTag how many characters are kept.
	maxEncodedTag = 600
	maxTag        = 100
	// maxLinkTags is how many new values visits may bring to one link in an hour.
	maxLinkTags = 500
)

// Tags are the values of utm_source, utm_medium and utm_campaign, in that order, still percent-encoded.
type Tags [3][]byte

// Fill sets those that are empty from a query. It copies nothing.
func (t *Tags) Fill(query []byte) {
	for len(query) > 0 {
		parameter := query
		query = nil
		if end := bytes.IndexByte(parameter, '&'); end >= 0 {
			query = parameter[end+1:]
			parameter = parameter[:end]
		}
		if which, value := tagIn(parameter); len(value) > 0 && len(t[which]) == 0 {
			t[which] = value[:min(len(value), maxEncodedTag)]
		}
	}
}

// tagIn returns a parameter's place in Tags and its value, or no value. Its constants are compared with no call.
func tagIn(parameter []byte) (which int, value []byte) {
	const (
		source   = "utm_source="
		medium   = "utm_medium="
		campaign = "utm_campaign="
	)
	switch {
	case len(parameter) > len(source) && string(parameter[:len(source)]) == source:
		return 0, parameter[len(source):]
	case len(parameter) > len(medium) && string(parameter[:len(medium)]) == medium:
		return 1, parameter[len(medium):]
	case len(parameter) > len(campaign) && string(parameter[:len(campaign)]) == campaign:
		return 2, parameter[len(campaign):]
	default:
		return 0, nil
	}
}

// FillFromURL is Fill for a URL's query.
func (t *Tags) FillFromURL(address []byte) {
	start := bytes.IndexByte(address, '?')
	if start < 0 {
		return
	}
	end := bytes.IndexByte(address, '#')
	if end < 0 {
		end = len(address)
	}
	if start < end {
		t.Fill(address[start+1 : end])
	}
}

// Campaigns turns UTM values into text, and bounds how many a visitor can make up. It is for one goroutine.
type Campaigns struct {
	ofOwners   memo[string]
	ofVisitors *allowance
}

// NewCampaigns returns one that has seen no value.
func NewCampaigns() *Campaigns {
	return &Campaigns{ofOwners: newMemo(decodeTag), ofVisitors: newAllowance(maxLinkTags, decodeTag)}
}

// OfDestination returns a value that the link's owner chose.
func (c *Campaigns) OfDestination(encoded []byte) string { return c.ofOwners.get(encoded) }

// OfVisit returns a value that came with a visit to a link, at a time in Unix milliseconds.
func (c *Campaigns) OfVisit(encoded []byte, link uint64, millis int64) string {
	return c.ofVisitors.get(encoded, link, millis)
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
