package reference_test

import (
	"encoding/json"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/dashboard/reference"
)

func start(t *testing.T, publicURL string) (*planetest.Plane, *huma.OpenAPI) {
	t.Helper()
	t.Parallel()
	p := planetest.New(t)
	document := api.Mount(http.NewServeMux(), api.Config{Metrics: prometheus.NewRegistry(), Log: p.Log})
	reference.Mount(p.Site.Site, document, publicURL)
	return p, document
}

func TestTheReferenceIsForWhoeverIsSignedIn(t *testing.T) {
	p, _ := start(t, "https://links.example")
	for _, actor := range []access.Actor{p.Admin, p.Member, p.Reader} {
		p.As(actor).Get("/reference").Want(http.StatusOK, "EDGEHOP_URL=https://links.example", "<b>detail</b>")
	}
	p.As(access.Actor{}).Get("/reference/links").Want(http.StatusSeeOther)
	p.As(p.Member).Get("/reference/nothing").Want(http.StatusNotFound)
}

func TestARouteShowsItsParametersBodyAndReply(t *testing.T) {
	p, _ := start(t, "")
	b := p.As(p.Member)
	b.Get("/reference").Want(http.StatusOK, "EDGEHOP_URL=http://example.com")
	b.Get("/reference/links").Want(http.StatusOK,
		"<b>Idempotency-Key</b>", "string, in the header", "201 Created", "<b>shortUrl</b>", "<b>weight</b>", "By default, <code>0</code>.",
		`<b>longUrl</b></code><span class="hint">string</span><span class="badge warn">required</span>`, "The destination: a URL")
	b.Get("/reference/modules").Want(http.StatusOK, "--data-binary @FILE")
}

func TestTheReferenceBeginsWithCreatingALink(t *testing.T) {
	p, _ := start(t, "")
	first := regexp.MustCompile(`<ul class="routes"><li>.*?</li>`).FindString(p.As(p.Member).Get("/reference").Body)
	if !strings.Contains(first, "POST</span><code>/v1/urls</code>") {
		t.Errorf("the first route is %s", first)
	}
}

func TestEveryRouteIsListedAndHasAnExampleThatFitsItsSchema(t *testing.T) {
	p, document := start(t, "")
	b := p.As(p.Member)
	index := b.Get("/reference")
	for _, item := range document.Paths {
		for _, op := range []*huma.Operation{item.Get, item.Put, item.Post, item.Delete, item.Options, item.Head, item.Patch} {
			if op == nil {
				continue
			}
			link := regexp.MustCompile(`href="([^"]+)#` + op.OperationID + `"`).FindStringSubmatch(index.Body)
			if link == nil {
				t.Fatalf("%s %s is not listed", op.Method, op.Path)
			}
			_, route, _ := strings.Cut(b.Get(link[1]).Want(http.StatusOK).Body, ` id="`+op.OperationID+`"`)
			command := html.UnescapeString(regexp.MustCompile(`<pre>([^<]+)`).FindStringSubmatch(route)[1])
			if fixed, _, _ := strings.Cut(op.Path, "{"); !strings.Contains(command, `"$EDGEHOP_URL`+fixed) || op.Method != http.MethodGet && !strings.Contains(command, "-X "+op.Method) {
				t.Errorf("the example of %s %s is %s", op.Method, op.Path, command)
			}
			if op.RequestBody != nil && op.RequestBody.Content["application/json"] != nil {
				wantFit(t, document, op.RequestBody.Content["application/json"].Schema, command)
			}
		}
	}
}

func wantFit(t *testing.T, document *huma.OpenAPI, schema *huma.Schema, command string) {
	t.Helper()
	_, text, _ := strings.Cut(command, "-d '")
	var body any
	var result huma.ValidateResult
	err := json.Unmarshal([]byte(strings.TrimSuffix(text, "'")), &body)
	huma.Validate(document.Components.Schemas, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, body, &result)
	if err != nil || len(result.Errors) > 0 {
		t.Errorf("%s: %v %v", command, err, result.Errors)
	}
}
