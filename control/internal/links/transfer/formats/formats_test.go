package formats_test

import (
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/shared/testkit"
)

const bitlyHeader = "Bitlink,Custom Bitlink,Date Created,Title,Long URL,Clicks for all time,Clicks for date range,Status\n"

type example struct {
	format, text string
	links        []entry
}

// examples has every format. L stands for the destination.
func examples() []example {
	born, noon := day("2022-01-28"), at("2022-01-28T12:00:00Z")
	all := []example{
		{"Bitly", bitlyHeader + `bit.ly/3abc,bit.ly/sale,01/28/2022,"Lunch, 2022",<L>,1204,17,`, []entry{
			{Code: "3abc", Clicks: 1204, CreatedAt: born, Settings: link.Settings{Title: "Lunch, 2022"}}, {Code: "sale", CreatedAt: born, Settings: link.Settings{Title: "Lunch, 2022"}},
		}},
		{"Bitly", "Link,Custom Link,Date Created,Title,Destination URL,,Engagements Max History (1/1/2022 - 1/1/2023),Status\nhttps://go.example/4k,,1/28/2022,,<L>,,5,Deleted\n",
			[]entry{{Domain: "https://go.example", Code: "4k", Clicks: 5, CreatedAt: born, Deleted: true}}},
		{"Bitly", "Link,Custom Link,Date Created,Title,Destination URL,,Engagements,Status\nj.mp/4k,\"go.example/a, j.mp/4k\",1/28/2022,,<L>,,5,Active\n",
			[]entry{{Code: "4k", Clicks: 5, CreatedAt: born}, {Domain: "go.example", Code: "a", CreatedAt: born}}},
		{"Shlink", "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n2022-01-28T08:00:00-04:00,,%EA%B5%AC%EA%B8%80,https://s.example/구글,<L>,Lunch,\"a, b|c\",41\n",
			[]entry{{Domain: "https://s.example", Code: "구글", Clicks: 41, CreatedAt: noon, Settings: link.Settings{Title: "Lunch", Tags: []string{"a, b", "c"}, ForwardQuery: true}}}},
		{"Shlink", "createdAt,shortUrl,longUrl,title,tags,visits\n2022-01-28T12:00:00+00:00,http://s.example/a/b,<L>,,,0\n",
			[]entry{{Domain: "http://s.example", Code: "a/b", CreatedAt: noon, Settings: link.Settings{ForwardQuery: true}}}},
		{"YOURLS", "keyword,url,title,timestamp,ip,clicks\naB,<L>,Lunch,2022-01-28 12:00:00,192.0.2.1,54\nAb,<L>,,0000-00-00 00:00:00,,0\n",
			[]entry{{Code: "aB", Clicks: 54, CreatedAt: noon, Settings: link.Settings{Title: "Lunch"}}, {Code: "Ab"}}},
		{"YOURLS", "source,target,hits\n/v1.2/,<L>,3\n", []entry{{Code: "v1.2", Clicks: 3}}},
		{"Dub", "Short link,Destination URL,Clicks,Created at,Tags,Archived,Title\nhttps://dub.sh/go,<L>,950,2022-01-28T12:00:00.000Z,\"'+one, two\",Yes,'=1\n",
			[]entry{{Code: "go", Clicks: 950, CreatedAt: noon, Settings: link.Settings{Title: "=1", Tags: []string{"+one", "two"}, ForwardQuery: true}}}},
		{"Dub", "link,id,url,clicks,createdAt\nhttps://d.example/go,c1,<L>,3,2022-01-28T12:00:00.000Z\n",
			[]entry{{Domain: "https://d.example", Code: "go", Clicks: 3, CreatedAt: noon, Settings: link.Settings{ForwardQuery: true}}}},
		{"Dub", "Short link,Destination URL,Archived\ndub.sh/go,<L>,No\n", []entry{{Code: "go", Settings: link.Settings{ForwardQuery: true}}}},
		{"Redirection", "source,target,regex,code,type,hits,title,status\n/sale/,<L>,0,307,url,4,,active\n", []entry{{Code: "sale", Clicks: 4, Settings: link.Settings{RedirectStatus: 307}}}},
		{"Kutt", `{"total": 1, "data": [{"address": "a", "target": "<L>", "domain": "k.example", "banned": false, "password": false,
			"expire_in": "2022-01-28T12:00:00.000Z", "visit_count": 7, "created_at": "2022-01-28T00:00:00.000Z"}]}`,
			[]entry{{Domain: "k.example", Code: "a", Clicks: 7, CreatedAt: born, Settings: link.Settings{ExpiresAt: noon}}}},
		{"Sink", `{"links": [{"slug": "app", "url": "<L>", "createdAt": 1643328000, "expiration": 1643371200, "tags": ["a,b"],
			"geo": {"DE": "https://de.example/", "AT": "https://de.example/"}, "apple": "https://ios.example/", "google": "https://android.example/"}]}`,
			[]entry{{
				Code: "app", CreatedAt: born,
				Settings: link.Settings{Tags: []string{"a,b"}, ExpiresAt: noon, Rules: []rules.Rule{
					{When: rules.When{Devices: []string{"ios"}}, LongURL: "https://ios.example/"},
					{When: rules.When{Devices: []string{"android"}}, LongURL: "https://android.example/"},
					{When: rules.When{Countries: []string{"AT", "DE"}}, LongURL: "https://de.example/"},
				}},
			}}},
		{"golink", `{"Short":"wiki","Long":"<L>","Created":"2022-01-28T12:00:00Z","Owner":"ana@example.com"}` + "\n",
			[]entry{{Code: "wiki", Owner: "ana@example.com", CreatedAt: noon, Settings: link.Settings{ForwardPath: true, ForwardQuery: true}}}},
		{"Cloudflare", "c.example/a,<L>\nhttps://c.example/b/,<L>,302,TRUE,FALSE,TRUE\nc.example/c,<L>,308,,,TRUE,FALSE\n", []entry{
			{Domain: "c.example", Code: "a", Settings: link.Settings{RedirectStatus: 301}},
			{Domain: "https://c.example", Code: "b", Settings: link.Settings{RedirectStatus: 302, ForwardQuery: true, ForwardPath: true}},
			{Domain: "c.example", Code: "c", Settings: link.Settings{RedirectStatus: 308}},
		}},
		{"spreadsheet", "<L>\n<L>\n", []entry{{}, {}}},
		{"spreadsheet", "Our links\n\nURL\n<L>\n", []entry{{}}},
		{"spreadsheet", "<L>,lunch\n<L>,\n", []entry{{Code: "lunch"}, {}}},
		{"spreadsheet", "Kürzel;Ziel\nlunch;<L>\n", []entry{{Code: "lunch"}}},
		{"spreadsheet", "Notes\tPage URL\tAlias\tSource\nFor the flyer\t<L>\t/lunch\tnewsletter\n", []entry{{Code: "lunch"}}},
		{"spreadsheet", "Short,Long\ngo.example/lunch,<L>\n", []entry{{Domain: "go.example", Code: "lunch"}}},
		{"JSON", `["<L>", {"alias": "a", "longUrl": "<L>"}]`, []entry{{}, {Code: "a"}}},
	}
	for i, e := range all {
		all[i].text = strings.ReplaceAll(e.text, "<L>", lunch)
		for j := range e.links {
			e.links[j].Destination = lunch
		}
	}
	return all
}

func TestEachFormatIsRecognisedAndRead(t *testing.T) {
	for _, e := range examples() {
		t.Run(e.format, func(t *testing.T) { testkit.Alike(t, read(t, e.text).want(e.links...).Format, e.format) })
	}
}

func TestNoLinkComesInMoreOpenThanItWas(t *testing.T) {
	kutt := func(field string) string {
		return "{\"data\": [\n" + `{"address": "a", "target": "` + lunch + `", ` + field + `}]}`
	}
	sink := func(field string) string {
		return "{\"links\": [\n" + `{"slug": "a", "url": "` + lunch + `", ` + field + `}]}`
	}
	for text, reason := range map[string]string{
		kutt(`"password": true`):                                    "not imported as an open link",
		kutt(`"banned": true`):                                      "banned",
		kutt(`"expire_in": "soon"`):                                 `"soon" in "expire_in" is not a date`,
		sink(`"password": "hunter2"`):                               "not imported as an open link",
		sink(`"password": "0"`):                                     "not imported as an open link",
		sink(`"password": "none"`):                                  "not imported as an open link",
		sink(`"unsafe": true`):                                      "unsafe",
		sink(`"geo": ["DE"]`):                                       "does not map countries",
		sink(`"rules": [{"when": {"moon": 1}}]`):                    "not a list of Edgehop's rules",
		"\n" + `{"Short":"s","Long":"https://e.example/{{.User}}"}`: "Go template",
		bitlyHeader + "bit.ly/a,,,," + lunch + ",,,Blocked\n":       "may mean that the link does not redirect",
		"url,status\n" + lunch + ",expired\n":                       "may mean that the link does not redirect",
	} {
		r := read(t, text).wantRefusal(2, reason)
		testkit.Alike(t, r.links, nil)
		if len(r.refusals) > 0 && strings.Contains(r.refusals[0].Refusal, "hunter2") {
			t.Error("the refusal shows the password")
		}
	}
}

func TestALinkWithOthersBeneathItStopsForwardingItsPath(t *testing.T) {
	text := "a.example/docs/faq," + lunch + ",301\nb.example/docs," + dinner + ",301,,,TRUE,TRUE\n"
	testkit.Alike(t, read(t, text).links[1].ForwardPath, true)
	merged := readWith(t, text, formats.Options{Domain: "go.example"}).wantNote("others beneath them")
	merged.want(
		entry{Domain: "go.example", Code: "docs/faq", Settings: link.Settings{Destination: lunch, RedirectStatus: 301}},
		entry{Domain: "go.example", Code: "docs", Settings: link.Settings{Destination: dinner, RedirectStatus: 301}},
	)
}

func TestWhatIsAssumedOrLeftOutIsNoted(t *testing.T) {
	for text, note := range map[string]string{
		bitlyHeader + "bit.ly/a,,,," + lunch + ",,,\n":                     "Links on bit.ly, which is a vendor's domain, go on the default domain",
		"url,Budget\n" + lunch + ",12\n":                                   `not kept: "Budget"`,
		"url,title\n" + lunch + "," + strings.Repeat("é", 1001):            "cut to 1000",
		"url,status\n" + lunch + ",Printed":                                "status that means nothing here",
		lunch + ",lunch":                                                   "URLs in column 1 and aliases in column 2",
		"c.example/a," + lunch + ",301,,TRUE":                              "subdomains",
		"c.example/a," + lunch + ",301,,,TRUE,FALSE":                       "every subpath",
		`{"data": [{"address":"a","target":"` + lunch + `"}], "total": 2}`: "one page of a longer list",
		`{"list_complete": false, "links": [{"url":"` + lunch + `"}]}`:     "one page of a longer list",
	} {
		testkit.Alike(t, len(read(t, text).wantNote(note).links), 1)
	}
}
