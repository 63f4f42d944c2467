package visitor

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/edgehop/edgehop/shared/click"
)

func TestBrowsersAreNamedWithTheirDeviceAndSystem(t *testing.T) {
	const (
		blink   = " AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 "
		webKit  = " AppleWebKit/605.1.15 (KHTML, like Gecko) "
		windows = "(Windows NT 10.0; Win64; x64)" + blink + "Safari/537.36"
		iPhone  = "(iPhone; CPU iPhone OS 18_6 like Mac OS X)" + webKit
	)
	d := NewDescriber()
	for _, row := range [][2]string{
		{"desktop Windows Chrome", windows},
		{"desktop Windows Edge", windows + " Edg/140.0.0.0"},
		{"desktop Windows Opera", windows + " OPR/122.0.0.0"},
		{"desktop Linux Firefox", "(X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0"},
		{"desktop macOS Safari", "(Macintosh; Intel Mac OS X 10_15_7)" + webKit + "Version/18.6 Safari/605.1.15"},
		{"mobile iOS Safari", iPhone + "Version/18.6 Mobile/15E148 Safari/604.1"},
		{"mobile iOS Chrome", iPhone + "CriOS/140.0.7339.122 Mobile/15E148 Safari/604.1"},
		{"tablet iOS Safari", "(iPad; CPU OS 18_6 like Mac OS X)" + webKit + "Version/18.6 Mobile/15E148 Safari/604.1"},
		{"mobile Android Chrome", "(Linux; Android 10; K)" + blink + "Mobile Safari/537.36"},
		{"tablet Android Chrome", "(Linux; Android 10; K)" + blink + "Safari/537.36"},
		{"tablet Android Firefox", "(Android 14; Tablet; rv:143.0) Gecko/143.0 Firefox/143.0"},
		{"mobile Android Samsung Browser", "(Linux; Android 14; SM-S921B Build/U1TVS34)" + blink + "SamsungBrowser/27.0 Mobile Safari/537.36"},
		{"desktop ChromeOS Chrome", "(X11; CrOS x86_64 14541.0.0)" + blink + "Safari/537.36"},
		{"tv Linux Chrome", "(Web0S; Linux/SmartTV)" + blink + "Safari/537.36"},
		{"tv Windows Edge", "(Windows NT 10.0; Win64; x64; Xbox; Xbox One)" + blink + "Safari/537.36 Edge/44.18363"},
		{"desktop Windows IE", "(Windows NT 6.1; Trident/7.0; FunTV 2.0; rv:11.0) like Gecko"},
		{"mobile  Edge", "(Windows Phone 10.0; Android 6.0.1; Lumia 950)" + blink + "Mobile Safari/537.36 Edge/15.15063"},
	} {
		if a := d.Agent([]byte("Mozilla/5.0 " + row[1])); a.Bot || a.Device+" "+a.OS+" "+a.Browser != row[0] {
			t.Errorf("%s: got %+v, want %s", row[1], a, row[0])
		}
	}
}

func TestABrowserInsideAnAppIsAPersonsAndNamesTheApp(t *testing.T) {
	const (
		iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 "
		android = "Mozilla/5.0 (Linux; Android 14; K; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/140.0.0.0 Mobile Safari/537.36 "
	)
	d := NewDescriber()
	for app, userAgent := range map[string]string{
		"": iPhone + "Safari/604.1", "Instagram": iPhone + "Instagram 390.0.0.28.85", "Facebook": android + "[FB_IAB/FB4A;FBAV/520.0.0.49.72;]",
		"Messenger": iPhone + "[FBAN/MessengerForiOS;FBAV/480.0]", "TikTok": android + "musical_ly_2024 BytedanceWebview/d8a21c6", "LinkedIn": iPhone + "[LinkedInApp]/9.31",
		"WeChat": android + "MicroMessenger/8.0.49", "LINE": iPhone + "Safari Line/14.9.0", "Snapchat": iPhone + "Snapchat/13.1.0 (like Safari/8618)",
	} {
		if a := d.Agent([]byte(userAgent)); a.Bot || a.App != app {
			t.Errorf("%s: got %+v, want %q", userAgent, a.Agent, app)
		}
	}
}

func TestLinkPreviewsAreBots(t *testing.T) {
	d := NewDescriber()
	for app, userAgent := range map[string]string{
		"Slack":    "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
		"Twitter":  "Twitterbot/1.0",
		"Facebook": "facebookexternalhit/1.1",
		"WhatsApp": "WhatsApp/2.23.20.0 A",
		"Telegram": "TelegramBot (like TwitterBot)",
		"Discord":  "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
		"LinkedIn": "LinkedInBot/1.0 (compatible; Mozilla/5.0; Apache-HttpClient +http://www.linkedin.com)",
		"iMessage": "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
		"Teams":    "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
	} {
		if !d.Agent([]byte(userAgent)).Bot {
			t.Errorf("%s is taken for a person", app)
		}
	}
}

func TestAReferrerIsItsHostOrNothing(t *testing.T) {
	d := NewDescriber()
	for referer, want := range map[string]string{
		"https://News.Example.:8443/a?b#c": "news.example", "https://ana:secret@news.example/": "news.example",
		"https://news.example/\xff%zz": "news.example", "android-app://com.google.android.gm/": "com.google.android.gm",
		"": "", "junk": "", "https://a\xffb.example/": "", "https://<b>/": "", "https://" + strings.Repeat("a", 254): "",
	} {
		if got := d.Referrer([]byte(referer), 1, 0); got != want {
			t.Errorf("%q gave %q, want %q", referer, got, want)
		}
	}
}

func FuzzAnyHeaderGivesShortValidNames(f *testing.F) {
	f.Add([]byte("Mozilla/5.0 (Linux; Android \xff; K) Chrome/"))
	f.Add([]byte("https://[::1]:80/"))
	d := NewDescriber()
	f.Fuzz(func(t *testing.T, header []byte) {
		a := d.Agent(header)
		for _, name := range []string{a.Device, a.OS, a.Browser, d.Referrer(header, 1, 0)} {
			if len(name) > click.MaxName || !utf8.ValidString(name) {
				t.Errorf("got %q", name)
			}
		}
	})
}
