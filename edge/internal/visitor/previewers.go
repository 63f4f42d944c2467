package visitor

import "strings"

// previewers are in the user agents of the bots that draw a link's preview in a chat or a feed. Search
// engines are not among them: they follow the redirect, so that the destination gets the credit.
var previewers = strings.Fields(`facebookexternalhit facebot twitterbot slackbot linkedinbot whatsapp telegrambot discordbot
	skypeuripreview microsoftpreview pinterest redditbot mastodon pleroma akkoma misskey cardyb bluesky iframely embedly
	vkshare viber snapchat mattermost synapse rocket.chat kakaotalk-scrap line-poker tumblr
	google-pagerenderer developers.google.com/+/web/snippet googlemessages urlpreview linkpreview link-preview unfurl`)

// NamesPreviewer reports whether a bot is one that draws previews. Some apps have the same names, so it is not for people's user agents.
func NamesPreviewer(userAgent []byte) bool {
	text := strings.ToLower(string(userAgent[:min(len(userAgent), MaxUserAgent)]))
	return hasAny(text, previewers) || strings.Contains(text, "url preview") || strings.Contains(text, "link preview")
}
