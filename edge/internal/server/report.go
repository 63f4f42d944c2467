package server

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/edge/internal/express"
	"github.com/edgehop/edgehop/edge/internal/resolver"
	"github.com/edgehop/edgehop/shared/pasted"
	"github.com/edgehop/edgehop/shared/plaintext"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

const reportPath = "-/report"

// reportForm is the form as the visitor left it, and what was wrong with it.
type reportForm struct{ Link, Reason, Details, Problem string }

// Reasons and MaxDetails are for the template.
func (reportForm) Reasons() []string { return wire.ReportReasons() }
func (reportForm) MaxDetails() int   { return wire.MaxReportDetails }

func (h *Handler) serveReport(e *express.Exchange, v *resolver.Visit) {
	field := func(args *fasthttp.Args, name string) string {
		return strings.TrimSpace(strings.ToValidUTF8(string(args.Peek(name)), "\ufffd"))
	}
	if !e.Request.Header.IsPost() {
		render(h.pagesOf(v.Host), beginPage(e.Response, http.StatusOK), "report", reportForm{Link: field(e.Request.URI().QueryArgs(), "link")})
		return
	}
	args := e.Request.PostArgs()
	form := reportForm{Link: field(args, "link"), Reason: field(args, "reason"), Details: strings.ReplaceAll(field(args, "details"), "\r\n", "\n")}
	var status int
	status, form.Problem = h.submit(e.Response, v, form)
	if form.Problem != "" {
		render(h.pagesOf(v.Host), beginPage(e.Response, status), "report", form)
		return
	}
	render(h.pagesOf(v.Host), beginPage(e.Response, status), "notice",
		notice{Label: "Report sent", Title: "Thank you", Advice: "Whoever runs this service can now review the link."})
}

func (h *Handler) submit(response *fasthttp.Response, v *resolver.Visit, form reportForm) (status int, problem string) {
	const unknown = "There is no such link here. Check it for a typo. If it is another service's, report it to them."
	readings := pasted.Read(form.Link)
	if len(readings) == 0 {
		return http.StatusUnprocessableEntity, unknown
	}
	host := plaintext.Line(string(v.Host), poplink.MaxKey)
	report := &wire.AbuseReport{
		Key:    h.config.Resolver.Key([]byte(cmp.Or(readings[0].Host, host)), readings[0].Path),
		Pasted: form.Link, Host: host, Reason: form.Reason, Details: form.Details,
	}
	switch {
	case !poplink.Plausible([]byte(readings[0].Path)):
		return http.StatusUnprocessableEntity, unknown
	case !slices.Contains(wire.ReportReasons(), report.Reason):
		return http.StatusUnprocessableEntity, "Choose what is wrong with the link."
	case utf8.RuneCountInString(report.Details) > wire.MaxReportDetails:
		return http.StatusUnprocessableEntity, fmt.Sprintf("Keep the details to %d characters.", wire.MaxReportDetails)
	case !h.config.ReportLimiter.Allow(v.Address, v.Time):
		setRetryAfter(response, h.config.ReportLimiter.Wait(v.Address, v.Time))
		return http.StatusTooManyRequests, "Your network has sent several reports just now. Wait a moment, and send this one again."
	}
	switch h.config.ReportAbuse(report) {
	case wire.Found:
		return http.StatusOK, ""
	case wire.NotFound:
		return http.StatusUnprocessableEntity, unknown
	default:
		setRetryAfter(response, unavailableFor)
		return http.StatusServiceUnavailable, "We cannot take reports right now. Please send this one again later."
	}
}
