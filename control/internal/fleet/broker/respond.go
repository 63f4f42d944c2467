package broker

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/edgehop/edgehop/shared/wire"
)

const (
	queueGroup = "control"
	// What waits for a topic's workers is bounded in count and bytes. The rest is
	// dropped, and the PoP that sent it times out.
	maxWaiting      = 16_384
	maxWaitingBytes = 32 << 20
)

// leaderTopics have one listener, and no queue group: in one, a leader that has fallen
// silent would go on taking half of what is meant for the next.
var leaderTopics = []wire.Topic{wire.TopicCatchUp, wire.TopicInquiry, wire.TopicHandIn, wire.TopicChallenge, wire.TopicChunk, wire.TopicAsset, wire.TopicVisitorKeys}

// Handler takes a PoP's message. The reply, if not nil, goes back to that PoP.
type Handler[M wire.Message] func(ctx context.Context, pop string, message *M) (reply []byte, err error)

// Listen subscribes to a topic from all PoPs. run serves it until its context
// ends, and then unsubscribes; with one worker, messages are handled in order.
// Every node hears each status, and one node each message of any other topic.
func Listen[M wire.Message](conn *nats.Conn, topic wire.Topic, workers int, log *slog.Logger, handle Handler[M]) (run func(context.Context) error, err error) {
	work := make(chan *nats.Msg, workers)
	stopped := make(chan struct{})
	queue := queueGroup
	if topic == wire.TopicStatus || slices.Contains(leaderTopics, topic) {
		queue = ""
	}
	subscription, err := conn.QueueSubscribe(wire.Subject("*", topic), queue, func(msg *nats.Msg) {
		select {
		case work <- msg:
		case <-stopped:
		}
	})
	if err == nil {
		err = subscription.SetPendingLimits(maxWaiting, maxWaitingBytes)
	}
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", topic, err)
	}
	complain := rate.Sometimes{Interval: 10 * time.Second}
	return func(ctx context.Context) error {
		defer close(stopped)
		var group sync.WaitGroup
		for range workers {
			group.Go(func() {
				for {
					select {
					case <-ctx.Done():
						return
					case msg := <-work:
						if err := serve(ctx, msg, handle); err != nil && ctx.Err() == nil {
							complain.Do(func() { log.Warn("cannot serve a PoP", "subject", msg.Subject, "error", err) })
						}
					}
				}
			})
		}
		<-ctx.Done()
		_ = subscription.Unsubscribe() // fails only if the connection has closed
		group.Wait()
		return nil
	}, nil
}

func serve[M wire.Message](ctx context.Context, msg *nats.Msg, handle Handler[M]) error {
	pop := wire.Sender(msg.Subject)
	// NATS does not check reply subjects. Without this, a PoP could have the
	// control plane publish to the feed, or to another PoP.
	if msg.Reply != "" && !strings.HasPrefix(msg.Reply, wire.Inbox(pop)+".") {
		return fmt.Errorf("the reply subject %.80q is not the PoP's own", msg.Reply)
	}
	message, err := wire.Decode[M](msg.Data)
	if err != nil {
		return err
	}
	reply, err := handle(ctx, pop, message)
	if reply != nil {
		if err := msg.Respond(reply); err != nil {
			return err
		}
	}
	return err
}
