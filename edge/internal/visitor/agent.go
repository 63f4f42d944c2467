package visitor

import (
	"regexp"
	"strings"

	"github.com/edgehop/edgehop/shared/click"
)

// pattern names a browser, a system or a kind of device. It matches a user agent that has any of its words.
type pattern struct {
	name  string
	words []string
}

// User agents copy each other's words: Edge also says Chrome, and Chrome also says Safari.
// So in each list the first match counts. Reports show these names, so they must not change.
var (
	browserPatterns = []pattern{
		{"Huawei Browser", []string{"HuaweiBrowser"}},
		{"Yandex Browser", []string{"YaBrowser"}},
		{"Nintendo Browser", []string{"NintendoBrowser"}},
		{"Falkon", []string{"Falkon"}},
		{"Amazon Silk", []string{"Silk/"}},
		{"Samsung Browser", []string{"SamsungBrowser"}},
		{"Vivaldi", []string{"Vivaldi"}},
		{"Edge", []string{"Edg/", "Edge/", "EdgA/", "EdgiOS/"}},
		{"Opera Mini", []string{"Opera Mini"}},
		{"Opera", []string{"OPR/", "OPiOS/", "Opera"}},
		{"IE", []string{"MSIE", "Trident/"}},
		{"Firefox", []string{"Firefox", "FxiOS/"}},
		{"Chrome", []string{"Chrome", "CriOS/"}},
		{"Android Browser", []string{"Android"}},
		{"Safari", []string{"Safari", "AppleWebKit"}},
	}
	systemPatterns = []pattern{
		{"", []string{"Windows Phone"}}, // which also says Android and iPhone
		{"Windows", []string{"Windows NT"}},
		{"iOS", []string{"iPhone", "iPad", "iPod"}},
		{"macOS", []string{"Macintosh"}},
		{"ChromeOS", []string{"CrOS"}},
		{"OpenBSD", []string{"OpenBSD"}},
		{"FreeBSD", []string{"FreeBSD"}},
		{"Android", []string{"Android"}},
		{"Linux", []string{"Linux", "Ubuntu", "Fedora"}},
	}
	appPatterns = []pattern{
		{"Threads", []string{"Barcelona "}},
		{"Instagram", []string{"Instagram"}},
		{"Messenger", []string{"FBAN/Messenger", "FB_IAB/MESSENGER", "FB_IAB/Orca"}},
		{"Facebook", []string{"FBAN/", "FBAV/", "FB_IAB/"}},
		{"TikTok", []string{"musical_ly", "BytedanceWebview", "TikTok", "trill_"}},
		{"LinkedIn", []string{"LinkedInApp"}},
		{"X", []string{"Twitter for ", "TwitterAndroid"}},
		{"Snapchat", []string{"Snapchat"}},
		{"Pinterest", []string{"[Pinterest/", "Pinterest for "}},
		{"WhatsApp", []string{"WA4A/", "WAiOS/"}},
		{"Telegram", []string{"Telegram-Android"}},
		{"WeChat", []string{"MicroMessenger"}},
		{"LINE", []string{" Line/"}},
		{"KakaoTalk", []string{"KAKAOTALK"}},
		{"Naver", []string{"NAVER(inapp"}},
		{"Weibo", []string{"__weibo__"}},
		{"Google", []string{" GSA/"}},
	}
	devicePatterns = []pattern{
		{"tv", []string{
			"TV ", "TV/", "TV;", "TV)", "Large Screen", "Smart Display", "CrKey", "Roku", "; AFT", "Web0S", "Nexus Player",
			"PlayStation", "PLAYSTATION", "Xbox", "XBOX", "Nintendo Wii",
		}},
		{"tablet", []string{"iPad", "Tablet;", "Tablet OS", "Kindle", "Nintendo Switch"}},
		{"mobile", []string{"Mobi", "iPhone", "iPod", "Windows Phone", "Opera Mini"}},
	}
)

// onlyOnIOS is what gives away a browser on iOS that calls itself a Mac, to get desktop pages.
var onlyOnIOS = regexp.MustCompile(` (CriOS|EdgiOS|FxiOS|OPiOS|OPT|GSA|Mobile)/`)

func describeAgent(userAgent string) click.Agent {
	if isBot(userAgent) {
		return click.Agent{Bot: true}
	}
	a := click.Agent{OS: firstMatch(systemPatterns, userAgent), Browser: firstMatch(browserPatterns, userAgent)}
	a.App = firstMatch(appPatterns, userAgent)
	a.Device = deviceOf(userAgent, a.OS)
	if a.OS == "macOS" && onlyOnIOS.MatchString(userAgent) {
		a.OS = "iOS"
		a.Device = "tablet" // an iPad asks for desktop pages unless it is told not to
	}
	return a
}

func firstMatch(patterns []pattern, userAgent string) string {
	for _, p := range patterns {
		if hasAny(userAgent, p.words) {
			return p.name
		}
	}
	return ""
}

func deviceOf(userAgent, system string) string {
	device := firstMatch(devicePatterns, userAgent)
	switch {
	case device == "tv" && system == "Windows" && !strings.Contains(userAgent, "Xbox"):
		return "desktop" // an add-on has put "TV" there
	case device != "" || system == "":
		return device
	case system != "Android":
		return "desktop"
	case strings.Contains(userAgent, "Safari"):
		return "tablet" // Android's browsers say "Mobile" on phones alone
	default:
		return "mobile"
	}
}
