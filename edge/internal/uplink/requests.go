package uplink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/edgehop/edgehop/shared/wire"
)

const (
	catchUpTimeout = 10 * time.Second
	chunkTimeout   = time.Minute
	clicksTimeout  = 30 * time.Second
	handInTimeout  = 30 * time.Second
)

// Miss asks for a link. A reply is never Unavailable, and a Found one has the key asked for.
func (u *Uplink) Miss(key string) (*wire.MissReply, error) {
	reply, err := ask[wire.MissReply](u, wire.TopicMiss, &wire.Miss{Key: key})
	if err != nil {
		return nil, err
	}
	found := reply.Verdict == wire.Found && reply.Link != nil && reply.Link.Key == key
	if !found && reply.Verdict != wire.NotFound && reply.Verdict != wire.Respelled {
		return nil, errors.New("the control plane could not look the link up")
	}
	return reply, nil
}

// Blocked asks whether a destination is on the blocklist.
func (u *Uplink) Blocked(destination []byte) (bool, error) {
	reply, err := ask[wire.ScreenReply](u, wire.TopicScreen, &wire.Screen{Destination: destination})
	return err == nil && reply.Blocked, err
}

// Admit asks about a visit to a guarded link. It waits longer than for a miss, as
// a visit that is claimed after the PoP has given up is lost.
func (u *Uplink) Admit(question *wire.Admit) (*wire.AdmitReply, error) {
	topic := wire.TopicAdmit
	if len(question.Password) > 0 {
		topic = wire.TopicUnlock
	}
	if question.Claim {
		return askOnce[wire.AdmitReply](u, topic, question, 5*u.missTimeout)
	}
	return ask[wire.AdmitReply](u, topic, question)
}

// ReportAbuse passes on a visitor's report.
func (u *Uplink) ReportAbuse(report *wire.AbuseReport) wire.Verdict {
	reply, err := askOnce[wire.ReportReply](u, wire.TopicReport, report, u.missTimeout)
	if err != nil {
		return wire.Unavailable
	}
	return reply.Verdict
}

// ChallengeProof asks for the answer to an ACME challenge, which is empty if there is none.
func (u *Uplink) ChallengeProof(challenge *wire.Challenge) (string, error) {
	reply, err := ask[wire.ChallengeReply](u, wire.TopicChallenge, challenge)
	if err != nil {
		return "", err
	}
	return reply.Proof, nil
}

// ask is for the questions that a visitor waits for, and that change nothing.
func ask[Reply, Question wire.Message](u *Uplink, topic wire.Topic, message *Question) (*Reply, error) {
	return askAs[Reply](u, topic, question{data: wire.Encode(message), timeout: u.missTimeout})
}

// askOnce is for those that do change something.
func askOnce[Reply, Question wire.Message](u *Uplink, topic wire.Topic, message *Question, timeout time.Duration) (*Reply, error) {
	return askAs[Reply](u, topic, question{data: wire.Encode(message), timeout: timeout, once: true})
}

func askAs[Reply wire.Message](u *Uplink, topic wire.Topic, q question) (*Reply, error) {
	q.subject = wire.Subject(u.token.PoP, topic)
	msg, err := u.askPatiently(q)
	if err != nil {
		return nil, u.requestError(topic, err)
	}
	return wire.Decode[Reply](msg.Data)
}

// CatchUp asks for the changes after a position, and the ledger's pages after a head.
func (u *Uplink) CatchUp(ctx context.Context, from wire.Position, ledger wire.LedgerHead) (*wire.Batch, error) {
	request := &wire.CatchUp{From: from, Ledger: &ledger, Nonce: rand.Uint64() | 1} //nolint:gosec // need only differ from earlier ones
	data, err := u.askLeader(ctx, wire.TopicCatchUp, wire.Encode(request), catchUpTimeout)
	if err != nil {
		return nil, err
	}
	batch, err := wire.Unseal(u.token.PublicKey, data)
	if err == nil && batch.Nonce != request.Nonce {
		return nil, errors.New("the reply is to another request")
	}
	return batch, err
}

// Inquire asks what the control plane lacks.
func (u *Uplink) Inquire(ctx context.Context, inquiry *wire.Inquiry) (*wire.InquiryReply, error) {
	return decodeReply[wire.InquiryReply](u.askLeader(ctx, wire.TopicInquiry, wire.Encode(inquiry), catchUpTimeout))
}

// HandIn returns nil once the control plane has dealt with it.
func (u *Uplink) HandIn(ctx context.Context, handIn *wire.HandIn) error {
	reply, err := decodeReply[wire.HandInReply](u.askLeader(ctx, wire.TopicHandIn, wire.Encode(handIn), handInTimeout))
	if err == nil && !reply.Taken {
		return errors.New("the control plane cannot yet take back what its database has lost")
	}
	return err
}

// VisitorKeys implements visitorkey.Leader.
func (u *Uplink) VisitorKeys(ctx context.Context, held *wire.VisitorKeys) (*wire.VisitorKeys, error) {
	return decodeReply[wire.VisitorKeys](u.request(ctx, u.main, wire.TopicVisitorKeys, wire.Encode(held), catchUpTimeout))
}

// askLeader is cancelled if the feed resumes meanwhile: the request was then sent
// while no node led, and waiting it out would hold up takedowns.
func (u *Uplink) askLeader(ctx context.Context, topic wire.Topic, data []byte, timeout time.Duration) ([]byte, error) {
	select {
	case <-u.resumed: // a signal from before this request
	default:
	}
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		select {
		case <-u.resumed:
			cancel()
		case <-ctx.Done():
		}
	})
	return u.request(ctx, u.main, topic, data, timeout)
}

// Chunk asks for part of a snapshot, on the bulk connection, so that no takedown waits behind it.
func (u *Uplink) Chunk(ctx context.Context, request wire.ChunkRequest) (*wire.Chunk, error) {
	return u.chunk(ctx, u.bulk, wire.TopicChunk, request)
}

// AssetChunk asks for part of an asset, on the same connection.
func (u *Uplink) AssetChunk(ctx context.Context, request wire.ChunkRequest) (*wire.Chunk, error) {
	return u.chunk(ctx, u.bulk, wire.TopicAsset, request)
}

// UrgentChunk asks for part of a small asset, which must not wait behind a large one.
func (u *Uplink) UrgentChunk(ctx context.Context, request wire.ChunkRequest) (*wire.Chunk, error) {
	return u.chunk(ctx, u.main, wire.TopicAsset, request)
}

func (u *Uplink) chunk(ctx context.Context, conn *nats.Conn, topic wire.Topic, request wire.ChunkRequest) (*wire.Chunk, error) {
	return decodeReply[wire.Chunk](u.request(ctx, conn, topic, wire.Encode(&request), chunkTimeout))
}

// Clicks returns nil once the control plane has a batch on disk. It uses the bulk connection.
func (u *Uplink) Clicks(ctx context.Context, batch []byte) error {
	<-u.tried.Done()
	if !u.Connected() {
		return cmp.Or(u.Failure(), ErrUnreachable)
	}
	reply, err := decodeReply[wire.ClicksReply](u.request(ctx, u.bulk, wire.TopicClicks, wire.Encode(&wire.Clicks{Batch: batch}), clicksTimeout))
	if err == nil && !reply.Taken {
		return errors.New("the control plane cannot take clicks now")
	}
	return err
}

// request gives up as soon as the connection is lost, since the reply went with it.
func (u *Uplink) request(ctx context.Context, conn *nats.Conn, topic wire.Topic, data []byte, timeout time.Duration) ([]byte, error) {
	if conn == nil {
		return nil, ErrUnreachable
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	lost := conn.StatusChanged(nats.RECONNECTING)
	defer conn.RemoveStatusListener(lost)
	go func() {
		select {
		case <-lost:
			abandon(ErrUnreachable)
		case <-ctx.Done():
		}
	}()
	msg, err := conn.RequestWithContext(ctx, wire.Subject(u.token.PoP, topic), data)
	if err != nil {
		return nil, u.requestError(topic, cmp.Or(context.Cause(ctx), err))
	}
	return msg.Data, nil
}

// decodeReply takes the results of request or askLeader.
func decodeReply[Reply wire.Message](data []byte, err error) (*Reply, error) {
	if err != nil {
		return nil, err
	}
	return wire.Decode[Reply](data)
}

// requestError rewords a request's failure. A connection that is down has no buffer, which nats.go reports as a full one.
func (u *Uplink) requestError(topic wire.Topic, err error) error {
	if errors.Is(err, nats.ErrReconnectBufExceeded) {
		err = cmp.Or(u.Failure(), ErrUnreachable)
	}
	return fmt.Errorf("send the %s request: %w", topic, err)
}
