package webhooks

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/edgehop/edgehop/control/internal/outbound/backoff"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/program"
)

// maxReply bounds a reply's headers, and what is read of its body so that the connection can be used again.
const maxReply = 64 << 10

// outcome says whose fault a failure is likely to be.
type outcome string

const (
	delivered outcome = "delivered"
	// unreachable means that the event was not even sent.
	unreachable outcome = "unreachable"
	// unavailable is no answer, a server's error, or an answer that asks for patience.
	unavailable outcome = "unavailable"
	refused     outcome = "refused"
)

// Attempt is how one post went.
type Attempt struct {
	// Status is 0 if there was no answer.
	Status int
	// Error is empty if the event was delivered. It holds neither the URL's path nor the reply's body.
	Error string

	outcome    outcome
	retryAfter time.Duration
}

func newClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxReply, DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// messageID is the same at every attempt. It comes from the whole change, as a
// restored database gives its numbers out again.
func messageID(w *store.Webhook, change []byte) string {
	sum := sha256.Sum256(append([]byte(w.ID), change...))
	return fmt.Sprintf("msg_%x", sum[:16])
}

func sign(secret []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// postJSON returns an error only for what is not the endpoint's doing.
func postJSON[Body Event | ClickEvent](ctx context.Context, s *Service, w *store.Webhook, id string, event *Body) (Attempt, error) {
	body, err := json.Marshal(event)
	if err != nil {
		return Attempt{}, fmt.Errorf("encode an event: %w", err)
	}
	var connected atomic.Bool
	limited, cancel := context.WithTimeout(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), s.config.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return Attempt{}, errors.New("the webhook's URL is not valid") // err would repeat it
	}
	timestamp := strconv.FormatInt(s.config.Now().Unix(), 10)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"Edgehop/" + program.Release()},
		"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {sign(w.Secret, id, timestamp, body)},
	}
	response, err := s.client.Do(request)
	if err != nil {
		cause := fmt.Sprintf("%.200s", errors.Unwrap(err)) // without the URL
		if limited.Err() != nil {
			cause = "gave up after " + s.config.Timeout.String()
		}
		if connected.Load() {
			return Attempt{outcome: unavailable, Error: "no answer: " + cause}, ctx.Err()
		}
		return Attempt{outcome: unreachable, Error: "cannot connect: " + cause}, ctx.Err()
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReply) // the status alone counts
	return judge(response, s.config.Now()), nil
}

func judge(response *http.Response, now time.Time) Attempt {
	status := response.StatusCode
	a := Attempt{
		Status: status, Error: strings.TrimSpace(fmt.Sprintf("answered %d %s", status, http.StatusText(status))),
		outcome: refused, retryAfter: backoff.RetryAfter(response.Header, now, longestRetryAfter),
	}
	switch class := status / 100; {
	case class == 2:
		return Attempt{Status: status, outcome: delivered}
	case class == 3:
		a.Error += ", and redirects are not followed"
	case class == 5, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		a.outcome = unavailable
	}
	return a
}
