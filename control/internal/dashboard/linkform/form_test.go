package linkform_test

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkform"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/testkit"
)

func now() time.Time { return time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC) }

// typed reads a form that is written as a query.
func typed(query string) *linkform.Form {
	values, _ := url.ParseQuery(query) // what cannot be read is left out
	return linkform.Read(dashboard.Form{Values: values}, time.UTC)
}

func request(t *testing.T, form *linkform.Form) links.Request {
	t.Helper()
	r, err := form.Request(now(), 0)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestADestinationGetsItsSchemeAndCampaignAndKeepsItsOtherBytes(t *testing.T) {
	for _, c := range []struct{ address, source, want string }{
		{" https://e.example/a%2fb?x=%7e&&y ", "", "https://e.example/a%2fb?x=%7e&&y"},
		{"https://e.example/?x=%7e#top?", "a b&c", "https://e.example/?x=%7e&utm_source=a%20b%26c#top?"},
		{"https://e.example/?utm_source=old&z", "new", "https://e.example/?utm_source=new&z"},
		{"https://e.example/?utm_source=a+b", "a b", "https://e.example/?utm_source=a+b"},
		{"www.e.example", "", "https://www.e.example"},
		{"bücher.example:8443/a", "", "https://bücher.example:8443/a"},
		{"javascript:e.example/", "", "javascript:e.example/"},
		{"ana@e.example", "", "ana@e.example"},
		{"lunch", "", "lunch"},
		{"", "mail", ""},
	} {
		testkit.Alike(t, *request(t, typed(url.Values{"url": {c.address}, "utm_source": {c.source}}.Encode())).Destination, c.want)
	}
}

func TestTimesAreInTheFormsZone(t *testing.T) {
	r := request(t, typed("zone=Asia/Kolkata&expires=2030-01-01T05:30"))
	testkit.Alike(t, r.ExpiresAt.At, time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC))
	r = request(t, typed("zone=America/Santiago&expires=2032-09-05T00:00")) // a midnight that is skipped
	testkit.Alike(t, r.ExpiresAt.At, time.Date(2032, time.September, 5, 4, 0, 0, 0, time.UTC))
}

func TestWhatCannotBeMeantIsRefusedBesideItsField(t *testing.T) {
	for _, c := range []struct{ query, input, words string }{
		{"rule.0.url=a&rule.0.weight=5&rule.0.url=b&rule.0.weight=", "rule.0.", "destination 2 has no weight"},
		{"rule.0.url=a&rule.1.devices=ios&rule.1.url=b", "rule.1.", "never apply, as rule 1"},
		{"rule.0.countries=uk,de&rule.0.url=a&rule.1.countries=GB&rule.1.url=b", "rule.1.", "never apply, as rule 1"},
		{"fallback=e.example/over", "fallback", "never expires"},
		{"password=new&no-password=on", "password", "not both"},
		{"zone=Asia/Kolkata&expires=2020-01-01T00:00", "expires", "1 Jan 2020, 00:00 (Asia/Kolkata)"},
	} {
		form := typed("url=e.example&" + c.query)
		_, err := form.Request(now(), 0)
		if err == nil || form.InputOf(err) != c.input || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%s gave %v beside %q", c.query, err, form.InputOf(err))
		}
	}
	_, err := typed("url=e.example&fallback=e.example/over").Request(now(), time.Hour)
	testkit.OK(t, err)
}

func TestAnUntouchedExpiryKeepsItsSecondsInAnHourThatIsStruckTwice(t *testing.T) {
	berlin := typed("zone=Europe/Berlin").Zone
	for hour := range 2 { // both are 02:30 there
		l := &link.Link{Settings: link.Settings{Destination: "https://e.example/", RedirectStatus: 302, ExpiresAt: time.Date(2030, time.October, 27, hour, 30, 7, 0, time.UTC)}}
		form := linkform.Of(l, berlin)
		changes, err := form.Changes(l.Settings, now())
		testkit.Alike(t, err, nil)
		testkit.Alike(t, changes, link.Patch{})

		form.Set("expires", "2030-12-01T01:00")
		changes, err = form.Changes(l.Settings, now())
		testkit.Alike(t, err, nil)
		testkit.Alike(t, changes, link.Patch{ExpiresAt: link.SetTime(time.Date(2030, time.December, 1, 0, 0, 0, 0, time.UTC))})
	}
}

func TestRulesAreReadAsTyped(t *testing.T) {
	r := request(t, typed("rule.0.countries=DE,+AT&rule.0.devices=ios&rule.0.query=?ref%3Dmail%26code%3D*&rule.0.url=e.example/de"+
		"&rule.1.url=https://e.example/a&rule.1.weight=70&rule.1.url=https://e.example/b&rule.1.weight=30"))
	testkit.Alike(t, *r.Rules, []rules.Rule{
		{When: rules.When{Countries: []string{"DE", "AT"}, Devices: []string{"ios"}, Query: map[string]string{"ref": "mail", "code": "*"}}, LongURL: "https://e.example/de"},
		{Split: []rules.Variant{{LongURL: "https://e.example/a", Weight: 70}, {LongURL: "https://e.example/b", Weight: 30}}},
	})
}

func TestTheEditorsButtonsRearrangeTheRules(t *testing.T) {
	for command, want := range map[string]string{
		"add": "a |  | b c", "add-split": "a | home  | b c", "remove 0": "b c", "up 1": "b c | a", "split 0": "a  | b c", "drop 1 0": "a | c",
		"up 0": "a | b c", "drop 0 0": "a | b c", "drop 1 2": "a | b c", "remove 2": "a | b c", "remove": "a | b c",
	} {
		form := typed("url=home&rule.0.devices=ios&rule.0.url=a&rule.1.url=b&rule.1.weight=1&rule.1.url=c&rule.1.weight=1")
		form.Rearrange(command)
		var got []string
		for _, r := range form.Rules {
			var targets []string
			for _, target := range r.Targets {
				targets = append(targets, target.URL)
			}
			testkit.Alike(t, r.Split, len(targets) > 1)
			got = append(got, strings.Join(targets, " "))
		}
		testkit.Alike(t, command+": "+strings.Join(got, " | "), command+": "+want)
	}
}

func FuzzForm(f *testing.F) {
	f.Add("url=e.example&utm_term=x&expires=2030-01-01T00:00&rule.0.url=a&rule.0.weight=1&rule.0.query=a%3Db", "split 0")
	f.Add("visits=many&zone=../x&rule.0.url=", "drop 0 0")
	f.Fuzz(func(t *testing.T, query, command string) {
		form := typed(query)
		form.Rearrange(command)
		if _, err := form.Request(now(), 0); err != nil && (problem.KindOf(err) == "" || form.InputOf(err) == "" && problem.FieldOf(err) != "rules") {
			t.Errorf("%v is no refusal of one of the fields %v", err, slices.Sorted(maps.Keys(form.Values)))
		}
	})
}

func FuzzTagsSurviveTheirField(f *testing.F) {
	f.Add(`spring, "a, b",, say "hi"`)
	f.Fuzz(func(t *testing.T, text string) {
		tags := linkform.SplitTags(strings.NewReplacer("\r", "", "\n", "").Replace(text)) // a browser sends a field as one line
		testkit.Alike(t, linkform.SplitTags(linkform.JoinTags(tags)), tags)
	})
}

func TestTheCampaignReachesTheFallbackButNoTelephoneNumber(t *testing.T) {
	const start = "url=e.example&expires=2030-01-01T00:00&utm_source=mail&fallback="
	testkit.Alike(t, *request(t, typed(start+"e.example/over")).Fallback, "https://e.example/over?utm_source=mail")
	testkit.Alike(t, *request(t, typed(start+"tel:123")).Fallback, "tel:123")
}

func TestATemplateAndACardAreReadAsTyped(t *testing.T) {
	r := request(t, typed("url=e.example/{1}&template=on&card-title=+Bugs&card-description=All&card-image=e.example/a.png"))
	want := link.Patch{
		Destination: new("https://e.example/{1}"), Template: new(true),
		CardTitle: new("Bugs"), CardDescription: new("All"), CardImage: new("https://e.example/a.png"),
	}
	testkit.Equal(t, r.Patch, want)
}
