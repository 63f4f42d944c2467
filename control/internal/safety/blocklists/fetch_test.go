package blocklists_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestAServerThatNeverAnswersHoldsUpNoOtherList(t *testing.T) {
	p := start(t)
	p.bearSilence(time.Hour)
	source := p.subscribe("old.example")
	var hung atomic.Int64
	var second atomic.Bool
	source.answer(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Auth-Key") != "":
			hung.Add(1)
			<-r.Context().Done()
		case second.Swap(true):
			body("refreshed.example")(w, r)
		default:
			body("first.example")(w, r)
		}
	})
	var subscribing sync.WaitGroup
	t.Cleanup(subscribing.Wait)
	subscribing.Go(func() { _, _ = p.Subscribe(t.Context(), admin, blocklists.Put{Name: "hung"}, source.hourly()) })
	p.runUntil(p.Follow, func() bool { return hung.Load() == 1 })

	p.upload("ours", blocklist.Block, "uploaded.example")
	_, err := p.Subscribe(t.Context(), admin, blocklists.Put{Name: "other"}, blocklists.Source{URL: source.url, Every: time.Hour})
	testkit.OK(t, err)
	p.elapsed.Add(int64(time.Hour))
	p.runUntil(p.Follow, func() bool { return hung.Load() == 2 && p.blocks("refreshed.example") })
}

func TestAServerThatFallsSilentIsGivenUpOnAndNamed(t *testing.T) {
	p := start(t)
	source := p.subscribe("old.example")
	p.bearSilence(100 * time.Millisecond)
	for _, sent := range []string{"", "new.example\n"} {
		source.answer(func(w http.ResponseWriter, r *http.Request) {
			if sent != "" {
				body(sent)(w, r)
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		})
		_, err := p.Refresh(t.Context(), admin, "feed", false)
		wantRefusal(t, err, problem.InvalidList, "sent nothing for 100ms")
		if p.list("feed").Failure == "" || !p.blocks("old.example") {
			t.Errorf("it left %+v", p.list("feed"))
		}
	}
}

func TestAnUnchangedListIsNotSentAgainAndASuspectOneIsNotTakenForUnchanged(t *testing.T) {
	for validator, condition := range map[string]string{"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"} {
		t.Run(validator, func(t *testing.T) {
			p := start(t)
			source := p.subscribe("old.example")
			var sent atomic.Int64
			publish := func(version, list string) {
				source.answer(func(w http.ResponseWriter, r *http.Request) {
					if r.Header.Get(condition) == version {
						w.WriteHeader(http.StatusNotModified)
						return
					}
					sent.Add(1)
					w.Header().Set(validator, version)
					body(list)(w, r)
				})
			}
			publish("Sun, 01 Mar 2026 11:00:00 GMT", hosts(100))
			for range 2 {
				p.elapsed.Add(int64(time.Hour))
				l, err := p.Refresh(t.Context(), admin, "feed", false)
				testkit.OK(t, err)
				if sent.Load() != 1 || l.Entries != 100 || l.Asset.Size == 0 || !p.list("feed").CheckedAt.Equal(p.Now()) {
					t.Errorf("it was sent %d times, and is %+v", sent.Load(), l)
				}
				p.stop()
				p.open()
			}
			publish("Sun, 01 Mar 2026 12:00:00 GMT", hosts(1))
			for range 2 {
				_, err := p.Refresh(t.Context(), admin, "feed", false)
				wantRefusal(t, err, blocklists.SuspectList, "shrink")
			}
		})
	}
}

func TestFailuresBackOffAcrossRestartsAndHonourRetryAfter(t *testing.T) {
	p := start(t)
	source := p.subscribe("old.example")
	wantPause := func(want time.Duration) {
		t.Helper()
		_, _ = p.Refresh(t.Context(), admin, "feed", false)
		p.stop()
		p.open()
		if got := p.list("feed").NextRefresh().Sub(p.Now()); got != want {
			t.Errorf("the pause is %v, want %v", got, want)
		}
	}
	source.answer(http.NotFound)
	for _, minutes := range []int{10, 20, 40, 80, 160, 320, 360, 360} {
		wantPause(time.Duration(minutes) * time.Minute)
	}
	source.answer(body("old.example"))
	wantPause(time.Hour)
	source.answer(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	wantPause(24 * time.Hour)
	source.answer(http.NotFound)
	wantPause(20 * time.Minute)
}

func TestAHeaderFollowsARedirectOnlyWithinItsServer(t *testing.T) {
	p := start(t)
	source := p.subscribe("old.example")
	home := weburl.Origin(source.url)
	var seen sync.Map
	note := func(r *http.Request) {
		sent := fmt.Sprint(r.Header)
		seen.Store(r.URL.Path, strings.Contains(sent, headerKey) || strings.Contains(sent, listKey))
	}
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		note(r)
		http.Redirect(w, r, home+"/back", http.StatusFound)
	}))
	t.Cleanup(other.Close)
	source.answer(func(w http.ResponseWriter, r *http.Request) {
		note(r)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, other.URL+"/away", http.StatusFound)
		case "/back":
			body("new.example")(w, r)
		default:
			http.Redirect(w, r, "/moved?key="+listKey, http.StatusFound)
		}
	})
	_, err := p.Refresh(t.Context(), admin, "feed", false)
	testkit.OK(t, err)
	for path, want := range map[string]bool{"/moved": true, "/away": false, "/back": false} {
		if got, _ := seen.Load(path); got != want {
			t.Errorf("whether %s got a secret is %v", path, got)
		}
	}
}

func TestAHeaderIsForgottenWithItsSubscription(t *testing.T) {
	p := start(t)
	stored := func() []struct{} {
		documents, err := store.Collection[struct{}]{Kind: "blocklist-feed"}.List(t.Context(), p.db)
		testkit.OK(t, err)
		return documents
	}
	p.subscribe("old.example")
	if len(stored()) != 1 {
		t.Fatalf("stored %v", stored())
	}
	p.upload("feed", blocklist.Block, "old.example")
	afterUpload := stored()
	p.subscribe("old.example")
	_, err := p.Delete(t.Context(), admin, "feed")
	testkit.OK(t, err)
	if len(afterUpload)+len(stored()) != 0 {
		t.Errorf("an upload left %v, and a removal %v", afterUpload, stored())
	}
}

func FuzzAHeaderIsRefusedWithoutItsValueOrCanBeSent(f *testing.F) {
	for _, line := range []string{"Auth-Key: ", "", "a b: ", "Host:", "A: b\r\nC: ", "A:\xff"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		headers, err := blocklists.ParseHeaders(line + headerKey)
		if err != nil && (problem.KindOf(err) == "" || strings.Contains(err.Error(), headerKey)) {
			t.Fatal(err)
		}
		for name, value := range headers {
			if strings.ContainsAny(name+value, "\r\n\x00") || !strings.HasSuffix(value, headerKey) {
				t.Errorf("got %q", headers)
			}
		}
	})
}
