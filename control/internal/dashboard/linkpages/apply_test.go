package linkpages_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestAFileIsPlannedBeforeItIsApplied(t *testing.T) {
	p := start(t)
	set := fields("name", "site", "prune", "on")
	const jobs = "alias,url,title\njobs,https://example.com/jobs,"
	planetest.Upload(p.member, "/links/apply/confirm", set, []byte(jobs+"\nsale,https://example.com/sale,\n")).Want(http.StatusOK, "Changed 2 links")

	next := []byte(jobs + "<i>Jobs</i>\n")
	planetest.Upload(p.member, "/links/apply", set, next).Want(http.StatusOK, "Make 2 changes", "&lt;i&gt;Jobs", ">delete<").Lacks("<i>")
	testkit.Equal(t, strings.Count(planetest.Upload(p.admin, "/links/apply", nil, next).Body, `name="owner"`), 1)
	p.wantListed(p.member.Get("/links?set=site"), "sale", "jobs")
	planetest.Upload(p.member, "/links/apply/confirm", set, next).Want(http.StatusOK, "Changed 2 links")
	p.wantListed(p.member.Get("/links?state=deleted"), "sale")
	p.member.Get("/links/export?format=csv&state=deleted").Want(http.StatusOK, "sale").Lacks("jobs")
	planetest.Upload(p.member, "/links/apply", fields("prune", "on"), next).Want(http.StatusUnprocessableEntity, "named set")
}

func TestTagsAreRenamedAndRemovedOnOnesOwnLinks(t *testing.T) {
	p := start(t)
	const tag = "r&d/<i>"
	p.shorten(p.member, "mine", "tags", tag)
	p.shorten(p.admin, "theirs", "tags", tag+", confidential")
	p.member.Get("/links/tags").Want(http.StatusOK, "r&amp;d/&lt;i&gt;").Lacks("<i>", "confidential")
	p.member.Post("/links/tags/rename?tag="+url.QueryEscape(tag), fields("name", "lab")).Follow().Want(http.StatusOK, "Renamed the tag on 1 link.")
	testkit.Equal(t, p.stored("mine").Tags, []string{"lab"})
	p.member.Post("/links/tags/remove?tag=confidential", nil).Follow().Want(http.StatusOK, "has the tag")
	p.admin.Post("/links/tags/remove?tag=confidential", nil).Follow().Want(http.StatusOK, "Took the tag off 1 link.")
	testkit.Equal(t, p.stored("theirs").Tags, []string{tag})
}

func TestABulkEditChangesOnlyWhatIsFilledIn(t *testing.T) {
	p := start(t)
	p.shorten(p.member, "one", "external-id", "order-17", "metadata", `{"note": "<i>"}`)
	p.member.Post("/links/bulk", fields("do", "edit", "link", "/one")).Follow().Want(http.StatusOK, "Nothing was changed")
	p.member.Post("/links/bulk", fields("do", "edit", "link", "/one", "status", "301")).Follow().Want(http.StatusOK, "Edited 1 link.")
	testkit.Equal(t, p.stored("one").RedirectStatus, 301)
	p.member.Get("/link/one").Want(http.StatusOK, "https://example.com/page", "order-17", "&lt;i&gt;").Lacks("<i>")
}
