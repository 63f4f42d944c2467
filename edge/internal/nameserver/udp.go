package nameserver

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

const (
	// batchSize is how many packets one system call reads or writes.
	batchSize = 32
	// readBuffer holds the queries that come during a restart in place, as far as the system allows.
	readBuffer = 1 << 20
	// hesitation is how long an isolated PoP holds back each reply. A resolver by then has asked another name
	// server, which may know that this PoP is behind, and takes this one's word only if no other answers.
	hesitation = 900 * time.Millisecond
	// maxHeld bounds the replies that are held back. Any more go at once.
	maxHeld = 1024
)

// ServeUDP answers on conn until ctx ends, and closes it. The library's own server is not used, as it
// starts a goroutine for each packet, without a bound.
func (s *Server) ServeUDP(ctx context.Context, conn net.PacketConn) error {
	defer conn.Close()
	if udp, ok := conn.(*net.UDPConn); ok {
		_ = udp.SetReadBuffer(readBuffer) // the system's default will do
	}
	socket := ipv4.NewPacketConn(conn)
	if local, ok := conn.LocalAddr().(*net.UDPAddr); ok && local.IP.IsUnspecified() {
		// A reply must come from the address that was asked, of the several that a machine may have.
		err4 := socket.SetControlMessage(ipv4.FlagDst, true)
		err6 := ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true)
		if err4 != nil && err6 != nil {
			return errors.Join(err4, err6)
		}
	}
	// A deadline, unlike a close, lets the replies in hand go out.
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Unix(1, 0)) })()
	var workers sync.WaitGroup
	r := &reader{server: s, socket: socket, held: make(chan heldReply, maxHeld)}
	workers.Go(func() { r.sendHeld(ctx) })
	r.run(ctx)
	workers.Wait()
	return nil
}

// reader is alone on its socket. So a flood takes one core at most from the visitors, and no query wakes a second thread.
type reader struct {
	server *Server
	socket *ipv4.PacketConn
	held   chan heldReply
}

type heldReply struct {
	message *ipv4.Message
	due     time.Time
}

func newBatch() []ipv4.Message {
	controlSize := len(ipv4.NewControlMessage(ipv4.FlagDst)) + len(ipv6.NewControlMessage(ipv6.FlagDst))
	batch := make([]ipv4.Message, batchSize)
	for i := range batch {
		batch[i].Buffers = [][]byte{make([]byte, maxPacket)}
		batch[i].OOB = make([]byte, controlSize)
	}
	return batch
}

func (r *reader) run(ctx context.Context) {
	defer close(r.held)
	queries := newBatch()
	replies := newBatch()
	for ctx.Err() == nil {
		received, err := r.socket.ReadBatch(queries, 0)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue // it is the deadline, or is about one packet
		}
		now := time.Now()
		isolated := r.server.config.View().Isolated
		count := 0
		for i := range queries[:received] {
			if r.respond(&queries[i], &replies[count], now) && (!isolated || !r.hold(&replies[count], now)) {
				count++
			}
		}
		r.send(replies[:count])
	}
}

// respond reports whether there is a reply.
func (r *reader) respond(query, reply *ipv4.Message, now time.Time) bool {
	sender, ok := query.Addr.(*net.UDPAddr)
	if !ok {
		return false
	}
	from := origin{address: sender.AddrPort().Addr().Unmap().WithZone(""), at: now}
	buffer := reply.Buffers[0]
	packed := r.server.respond(query.Buffers[0][:query.N], from, buffer[:cap(buffer)])
	if packed == nil {
		return false
	}
	reply.Buffers[0] = packed
	reply.Addr = sender
	reply.OOB = replySource(query.OOB[:query.NN])
	return true
}

// replySource turns the control message that says where a query went into one that sends from there.
func replySource(control []byte) []byte {
	if len(control) == 0 {
		return nil
	}
	var as6 ipv6.ControlMessage
	var as4 ipv4.ControlMessage
	switch {
	case as4.Parse(control) == nil && as4.Dst != nil:
		return (&ipv4.ControlMessage{Src: as4.Dst}).Marshal()
	case as6.Parse(control) != nil || as6.Dst == nil:
		return nil
	case as6.Dst.To4() != nil:
		return (&ipv4.ControlMessage{Src: as6.Dst}).Marshal()
	default:
		return (&ipv6.ControlMessage{Src: as6.Dst}).Marshal()
	}
}

// send passes over a reply that cannot be sent, such as one to a forged address.
func (r *reader) send(replies []ipv4.Message) {
	for len(replies) > 0 {
		sent, _ := r.socket.WriteBatch(replies, 0)
		replies = replies[max(sent, 1):]
	}
}

// hold reports whether there was room.
func (r *reader) hold(reply *ipv4.Message, now time.Time) bool {
	copied := &ipv4.Message{Buffers: [][]byte{slices.Clone(reply.Buffers[0])}, OOB: reply.OOB, Addr: reply.Addr}
	select {
	case r.held <- heldReply{copied, now.Add(hesitation)}:
		return true
	default:
		return false
	}
}

func (r *reader) sendHeld(ctx context.Context) {
	for reply := range r.held {
		select {
		case <-time.After(time.Until(reply.due)):
			r.send([]ipv4.Message{*reply.message})
		case <-ctx.Done():
		}
	}
}
