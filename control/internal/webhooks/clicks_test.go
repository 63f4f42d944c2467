package webhooks_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/webhooks"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// clicked is a sender with a real list of clicks.
type clicked struct {
	*sender
	plane *planetest.Plane
	made  int64
}

func openClicked(t *testing.T) *clicked {
	c := &clicked{sender: open(t), plane: planetest.New(t)}
	c.clicks = c.plane.Reports
	c.renew()
	return c
}

// click delivers a batch. Each click is a millisecond later than the last, which serves as its number.
func (c *clicked) click(count int) {
	clicks := make([]click.Click, count)
	for i := range clicks {
		c.made++
		clicks[i] = click.Click{Link: 7, Country: "DE", Time: c.epoch().UnixMilli() + c.made}
	}
	c.plane.Clicks.Deliver(clicks...)
}

func (c *clicked) epoch() time.Time { return c.plane.Now().Add(-time.Hour) }

// batches returns the numbers of the clicks in each delivery.
func (c *clicked) batches(h *hook) (batches [][]int64) {
	for _, d := range h.Seen() {
		var event webhooks.ClickEvent
		testkit.OK(c.t, json.Unmarshal([]byte(d.Body), &event))
		var numbers []int64
		for i := range event.Data.Clicks {
			numbers = append(numbers, event.Data.Clicks[i].Time.Sub(c.epoch()).Milliseconds())
		}
		if event.Type == webhooks.Clicked {
			batches = append(batches, numbers)
		}
	}
	return batches
}

func (h *hook) awaitClicks(sent uint64) webhooks.Status {
	h.s.t.Helper()
	return h.await("its clicks", func(w webhooks.Status) bool { return w.Clicks.Sent >= sent })
}

// hurryClicks is hurry for batches of clicks.
func (h *hook) hurryClicks(what string, holds func(webhooks.Status) bool) webhooks.Status {
	h.s.t.Helper()
	return h.await(what, func(w webhooks.Status) bool {
		if !w.Clicks.RetryAt.IsZero() && !holds(w) {
			h.s.elapsed.Store(int64(w.Clicks.RetryAt.Sub(hour(0))))
		}
		return holds(w)
	})
}

func TestClicksComeInBatchesFromWhenAWebhookAskedForThem(t *testing.T) {
	c := openClicked(t)
	c.click(1)
	asking := c.add(webhooks.Clicked)
	plain := c.add()
	c.click(2*webhooks.MaxBatch + 1)
	c.shorten(1)
	c.run()
	asking.awaitClicks(2*webhooks.MaxBatch + 1)
	asking.awaitCaughtUp()
	plain.awaitCaughtUp()

	var want []int64
	for number := range c.made - 1 {
		want = append(want, number+2)
	}
	testkit.Equal(t, c.batches(asking), slices.Collect(slices.Chunk(want, webhooks.MaxBatch)))
	testkit.Equal(t, len(asking.Seen()), 3)
	testkit.Equal(t, plain.story(), []string{"link.created link1"})
}

func TestClicksThatAFormerLeaderKeepsInItsOwnFolderCountAsAGap(t *testing.T) {
	c := openClicked(t)
	h := c.add(webhooks.Clicked)
	c.click(2)
	in := c.plane.Clicks
	former := archive.New(archive.Config{Store: in.Store, Inbox: in.Inbox, Files: objects.Folder(t.TempDir()), Now: in.Now, Log: in.Log})
	testkit.OK(t, former.Write(t.Context()))
	c.click(1)
	c.run()
	testkit.Equal(t, h.awaitClicks(1).Clicks.Missed, 1)
	testkit.Equal(t, c.batches(h), [][]int64{{3}})
}

func TestARepeatedBatchIsTheSameAfterARestartAndHoldsUpNoChange(t *testing.T) {
	c := openClicked(t)
	h := c.add(webhooks.Clicked, webhooks.Created)
	h.Answer(func(w http.ResponseWriter, _ *http.Request, d webhookstest.Delivery) {
		if d.Type == webhooks.Clicked {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	c.click(2)
	stop := c.run()
	h.await("a failure", func(w webhooks.Status) bool { return w.Clicks.Failures == 1 })
	c.shorten(1)
	testkit.Equal(t, h.awaitCaughtUp().Delivered, 1)
	stop()

	c.click(1)
	h.Answer(webhookstest.Status(http.StatusOK))
	c.renew()
	c.run()
	h.hurryClicks("all three", func(w webhooks.Status) bool { return w.Clicks.Sent == 3 })
	testkit.Equal(t, c.batches(h), [][]int64{{1, 2}, {1, 2}, {3}})
	seen := h.Seen()
	testkit.Equal(t, []bool{seen[0].ID == seen[2].ID, seen[0].ID == seen[3].ID}, []bool{true, false})
}

func TestABatchThatIsFoundFaultWithIsGivenUpAndOneForAGoneEndpointWaits(t *testing.T) {
	c := openClicked(t)
	h := c.add(webhooks.Clicked)
	h.Answer(webhookstest.Status(http.StatusUnprocessableEntity))
	c.click(2)
	c.run()
	h.hurryClicks("it to give up", func(w webhooks.Status) bool { return w.Clicks.Lost == 2 })

	h.Answer(webhookstest.Status(http.StatusGone))
	c.click(1)
	h.await("it to be disabled", func(w webhooks.Status) bool { return !w.DisabledAt.IsZero() })
	h.Answer(webhookstest.Status(http.StatusOK))
	testkit.OK(t, c.Enable(t.Context(), admin(), h.id))
	h.awaitClicks(1)
	testkit.Equal(t, c.batches(h)[12:], [][]int64{{3}, {3}})
}
