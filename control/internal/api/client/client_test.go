package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/testkit"
)

func clientOf(t *testing.T, status int, body string) *Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return &Client{URL: server.URL, HTTP: server.Client()}
}

func TestRefusalComesBackAsAProblem(t *testing.T) {
	t.Parallel()
	_, err := clientOf(t, http.StatusNotFound, `{"status": 404, "detail": "no such link"}`).Link(t.Context(), "x")
	if refusal, ok := errors.AsType[*api.Problem](err); !ok || refusal.Detail != "no such link" {
		t.Errorf("got %v", err)
	}
}

func TestAnotherServersPageIsNotTakenForAReply(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusOK, http.StatusMethodNotAllowed} {
		_, err := clientOf(t, status, "<html></html>").PoPs(t.Context())
		if err == nil || !strings.Contains(err.Error(), "--listen") {
			t.Errorf("a page with status %d gave %v", status, err)
		}
	}
}

func TestInterruptedCallDoesNotBlameTheServer(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := clientOf(t, http.StatusOK, "{}").PoPs(ctx)
	if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "cannot reach") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatCannotBeReadIsNotBlamedOnTheServer(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer server.Close()
	folder := testkit.Must(os.Open(t.TempDir()))
	defer folder.Close()
	_, err := (&Client{URL: server.URL, HTTP: server.Client()}).UploadGeoIP(t.Context(), folder, 0)
	if err == nil || !strings.HasSuffix(err.Error(), "is a directory") {
		t.Errorf("got %v", err)
	}
}
