package main

import (
	"context"
	"encoding/hex"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/recovery/restore"
	"github.com/edgehop/edgehop/edge"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

// localPoP is the built-in PoP: an ordinary one, which joins over loopback.
type localPoP struct {
	// config has the control plane's data folder, and listeners that outlast each run.
	config  edge.Config
	metrics *health.Slot
	ready   atomic.Pointer[func(context.Context) error]
}

func (l *localPoP) Run(ctx context.Context, token *wire.Token) (err error) {
	config := l.config
	config.Token = token
	config.Log = config.Log.With("pop", token.PoP)
	config.DataDir = filepath.Join(config.DataDir, "pop")
	if token.PoP != fleet.Local { // clicks are told apart by their PoP's name, so a spool must not change names
		config.DataDir += "-" + token.PoP
	}
	if config.Listener, err = program.Borrow(config.Listener); err != nil {
		return err
	}
	if config.TLSListener, err = program.Borrow(config.TLSListener); err != nil {
		return err
	}
	if config.QUICConn, err = program.BorrowPacket(config.QUICConn); err != nil {
		return err
	}
	if config.DNSListener, err = program.Borrow(config.DNSListener); err != nil {
		return err
	}
	if config.DNSConn, err = program.BorrowPacket(config.DNSConn); err != nil {
		return err
	}
	config.Metrics = prometheus.NewRegistry()
	config.Started = func(ready func(context.Context) error) {
		l.metrics.Show(config.Metrics)
		l.ready.Store(&ready)
		program.Started(ctx) // the control plane may not be able to
	}
	defer l.ready.Store(nil)
	defer l.metrics.Show(nil)
	return edge.Run(ctx, config)
}

func (l *localPoP) Ready(ctx context.Context) error {
	if ready := l.ready.Load(); ready != nil {
		return (*ready)(ctx)
	}
	return errors.New("starting")
}

func (l *localPoP) Offline() *wire.Token {
	folder := restore.BuiltInFolder(l.config.DataDir)
	if folder == "" {
		return nil
	}
	key, err := hex.DecodeString(datadir.Owner(folder))
	if err != nil || len(key) == 0 {
		return nil
	}
	token := &wire.Token{PoP: fleet.Local, PublicKey: key}
	if name, ok := strings.CutPrefix(filepath.Base(folder), "pop-"); ok {
		token.PoP = name
	}
	return token
}
