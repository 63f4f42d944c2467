package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rs/cors"
	"golang.org/x/net/idna"
)

// preflightLife is how long a browser may keep the answer to a preflight request.
const preflightLife = 10 * time.Minute

// Origin is a site whose pages may call the API, spelled as a browser sends it.
type Origin string

// UnmarshalText takes a scheme and a host, with a port if it has one.
func (o *Origin) UnmarshalText(text []byte) error {
	u, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(string(text)), "/"))
	if err != nil || u.Scheme == "" || u.Hostname() == "" || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) || strings.Contains(u.Host, "*") {
		return fmt.Errorf("%q is not an origin such as https://app.example.com: name each one, with no path and no *", text)
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host, err := idna.ToASCII(strings.ToLower(strings.TrimSuffix(u.Host, usualPort)))
	if err != nil {
		return fmt.Errorf("%q is not an origin: %w", text, err)
	}
	*o = Origin(u.Scheme + "://" + host)
	return nil
}

// AllowOrigins lets the pages of some sites call the API with a key. It never lets them
// send cookies, or read any other path, so the dashboard stays closed to them.
func AllowOrigins(origins []Origin, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next // to the library, none would mean all
	}
	shared := cors.New(cors.Options{
		AllowedOrigins: each(origins, func(o Origin) string { return string(o) }),
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		// The library would refuse a list of names that is not spelled just as a browser does.
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{"ETag", "Retry-After", "Content-Disposition"},
		MaxAge:         int(preflightLife.Seconds()),
	}).Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path
		if strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/api/v1/") || strings.HasPrefix(path, "/openapi") {
			shared.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}
