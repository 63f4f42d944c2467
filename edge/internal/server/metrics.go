package server

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// responses counts answers. The counters are looked up once, not per request.
type responses struct {
	hits, misses [600]prometheus.Counter
}

func newResponses(registry prometheus.Registerer) *responses {
	vector := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "edgehop_pop_responses_total",
		Help: "Answers to visits, by status and by whether the PoP answered alone (hit) or asked (miss).",
	}, []string{"status", "cache"})
	r := new(responses)
	for _, status := range []int{
		http.StatusOK, http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
		http.StatusForbidden, http.StatusRequestURITooLong, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone, http.StatusTooManyRequests,
		http.StatusUnavailableForLegalReasons, http.StatusServiceUnavailable, http.StatusLoopDetected, http.StatusRequestEntityTooLarge,
	} {
		r.hits[status] = vector.WithLabelValues(strconv.Itoa(status), "hit")
		r.misses[status] = vector.WithLabelValues(strconv.Itoa(status), "miss")
	}
	return r
}

func (r *responses) count(status uint16, asked bool) {
	counters := &r.hits
	if asked {
		counters = &r.misses
	}
	if int(status) < len(counters) && counters[status] != nil {
		counters[status].Inc()
	}
}
