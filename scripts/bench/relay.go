package main

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// relay passes bytes on to a target, each late by half a round trip.
type relay struct {
	address string
	socket  io.Closer
	stop    context.CancelFunc
	running sync.WaitGroup
}

// startRelay is for TCP. The kernel completes a connection to the relay at once,
// so the relay waits for the round trip that TCP's own handshake would have taken.
func startRelay(ctx context.Context, target string, roundTrip time.Duration) *relay {
	l := must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))
	r := &relay{address: l.Addr().String(), socket: l}
	ctx, r.stop = context.WithCancel(ctx)
	r.running.Go(func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			r.running.Go(func() {
				time.Sleep(roundTrip)
				far, err := new(net.Dialer).DialContext(ctx, "tcp", target)
				if err != nil {
					_ = near.Close() // which tells the caller
					return
				}
				r.delay(ctx, near, far, roundTrip/2)
				r.delay(ctx, far, near, roundTrip/2)
			})
		}
	})
	return r
}

// startUDPRelay is for one caller.
func startUDPRelay(ctx context.Context, target string, roundTrip time.Duration) *relay {
	near := &callerSocket{UDPConn: must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))}
	far := must(new(net.Dialer).DialContext(ctx, "udp", target))
	r := &relay{address: near.LocalAddr().String(), socket: near}
	ctx, r.stop = context.WithCancel(ctx)
	r.delay(ctx, near, far, roundTrip/2)
	r.delay(ctx, far, near, roundTrip/2)
	return r
}

// callerSocket writes to whoever it last read from.
type callerSocket struct {
	*net.UDPConn
	caller atomic.Pointer[net.UDPAddr]
}

func (s *callerSocket) Read(packet []byte) (int, error) {
	n, caller, err := s.ReadFromUDP(packet)
	s.caller.Store(caller)
	return n, err
}

func (s *callerSocket) Write(packet []byte) (int, error) {
	return s.WriteToUDP(packet, s.caller.Load())
}

// delay goes on reading while earlier bytes wait, as a long path does.
func (r *relay) delay(ctx context.Context, from, to net.Conn, by time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan packet, 1024)
	r.running.Go(func() {
		defer close(underWay)
		defer context.AfterFunc(ctx, func() { _ = from.Close() })()
		buffer := make([]byte, 32<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			underWay <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(by)}
		}
	})
	r.running.Go(func() {
		defer to.Close()
		for p := range underWay {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // if it has closed, the other direction closes from
		}
	})
}

func (r *relay) close() {
	_ = r.socket.Close() // only to end Accept
	r.stop()
	r.running.Wait()
}
