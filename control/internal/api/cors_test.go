package api_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestAnOriginIsSpelledAsABrowserSendsIt(t *testing.T) {
	for typed, want := range map[string]api.Origin{
		"https://App.Example.com:443/": "https://app.example.com", "http://localhost:3000": "http://localhost:3000",
		"https://bücher.example": "https://xn--bcher-kva.example", "chrome-extension://abcdef": "chrome-extension://abcdef",
		"*": "", "https://*.example.com": "", "app.example.com": "", "https://example.com/app": "", "null": "",
	} {
		var origin api.Origin
		err := origin.UnmarshalText([]byte(typed))
		if origin != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", typed, origin, err)
		}
	}
}

func TestOnlyNamedOriginsMayCallAndOnlyTheAPI(t *testing.T) {
	const app = "https://app.example"
	ask := func(origins []api.Origin, method, path, origin string) http.Header {
		r := httptest.NewRequestWithContext(t.Context(), method, path, http.NoBody)
		r.Header = http.Header{"Origin": {origin}, "Access-Control-Request-Method": {"PUT"}, "Access-Control-Request-Headers": {"Authorization, If-Match"}}
		w := httptest.NewRecorder()
		api.AllowOrigins(origins, http.NotFoundHandler()).ServeHTTP(w, r)
		testkit.Equal(t, w.Header().Get("Access-Control-Allow-Credentials"), "")
		return w.Header()
	}
	named := []api.Origin{app}
	for _, method := range []string{http.MethodOptions, http.MethodGet} {
		const allowed = "Access-Control-Allow-Origin"
		testkit.Equal(t, ask(named, method, "/v1/urls/menu", app).Get(allowed), app)
		testkit.Equal(t, ask(named, method, "/v1/urls/menu", app+".evil.example").Get(allowed), "")
		testkit.Equal(t, ask(named, method, "/links", app).Get(allowed), "")
		testkit.Equal(t, ask(nil, method, "/v1/urls/menu", app).Get(allowed), "")
	}
	testkit.Equal(t, ask(named, http.MethodOptions, "/v1/urls", app).Get("Access-Control-Allow-Headers"), "Authorization, If-Match")
	testkit.Equal(t, ask(named, http.MethodGet, "/v1/urls", app).Get("Access-Control-Expose-Headers"), "Etag, Retry-After, Content-Disposition")
}
