package program

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// trialTime is how long after a restart a failure brings the previous executable back.
const trialTime = time.Minute

// process is one run of an executable, from its start to its exit or its replacement.
type process struct {
	name  string
	began time.Time
	// stopped ends at SIGINT or SIGTERM.
	stopped  context.Context
	restarts chan os.Signal
	// environment and stderr are as the process was given them.
	environment []string
	stderr      *os.File
	executable  string
	settings    settings
	json        bool
	// inherited is empty, unless this run follows a restart.
	inherited handover
	sockets   sockets

	started     chan struct{}
	markStarted func()

	mu    sync.Mutex
	notes map[string]string
}

func newProcess(stopped context.Context, name string) *process {
	p := &process{
		name: name, began: time.Now(), stopped: stopped, stderr: os.Stderr,
		restarts: make(chan os.Signal, 1), started: make(chan struct{}), notes: map[string]string{},
	}
	signal.Notify(p.restarts, syscall.SIGUSR2)
	p.markStarted = sync.OnceFunc(func() {
		p.sockets.closeUnclaimed()
		close(p.started)
	})
	var err error
	p.inherited, err = receiveHandover()
	if err != nil {
		p.fail(err, 1)
	}
	p.sockets.all = p.inherited.Sockets
	p.executable = cmp.Or(p.inherited.Executable, ownPath())
	p.environment = slices.DeleteFunc(os.Environ(), isActivationVariable)
	if p.inherited.Again {
		p.restartAgain()
	}
	return p
}

// serve runs a server, and returns unless the process is replaced.
func (p *process) serve(command *kong.Context, server Server) error {
	flags := server.serverFlags()
	if err := flags.install(p.stderr); err != nil {
		return err
	}
	if err := server.Preflight(); err != nil {
		return err
	}
	if flags.CheckOnly {
		if err := checkAddresses(command.Flags()); err != nil {
			return err
		}
		return p.passCheck(server)
	}
	if err := p.sockets.takeFromSystemd(command.Flags(), server.VisitorFlag()); err != nil {
		return err
	}
	// Once the process is to end, callers are refused, where they would wait in the kernel's queue.
	keepSockets := context.AfterFunc(p.stopped, p.sockets.close)
	defer keepSockets()

	ctx, stop := context.WithCancelCause(context.WithValue(p.stopped, processKey{}, p))
	var next *candidate
	var watcher sync.WaitGroup
	watcher.Go(func() {
		next = p.awaitRestart(ctx)
		stop(ErrRestart)
	})
	command.BindTo(ctx, (*context.Context)(nil))
	err := command.Run()
	stop(nil)
	watcher.Wait()
	if next == nil || p.stopped.Err() != nil {
		return err
	}
	if err != nil {
		slog.Error("the server did not stop cleanly for its restart", "error", err)
	}
	return p.become(next)
}

// fail does not return. It brings the previous executable back if it can, and otherwise exits.
func (p *process) fail(err error, status int) {
	message := strings.ReplaceAll(err.Error(), "\n", "; ")
	if p.onTrial() && p.stopped.Err() == nil {
		if err := p.goBack(p.inherited.Previous, p.inherited.Settings, message); err != nil {
			message += "; " + err.Error()
		}
	}
	if p.json {
		slog.New(slog.NewJSONHandler(p.stderr, nil)).Error(message)
	} else {
		fmt.Fprintf(p.stderr, "%s: %s\n", p.name, message)
	}
	os.Exit(status)
}

func (p *process) onTrial() bool { return p.inherited.Previous != 0 && time.Since(p.began) < trialTime }

// processKey finds the process in the context that a [Server] is run with. With any other
// context, as in a test that runs several servers, the functions that use it do nothing.
type processKey struct{}

func processOf(ctx context.Context) *process {
	p, _ := ctx.Value(processKey{}).(*process)
	return p
}

// Started tells that a server has opened all its listeners, and is answering. A restart waits for that.
func Started(ctx context.Context) {
	if p := processOf(ctx); p != nil {
		p.markStarted()
	}
}

// Restarted reports whether the server has taken another's place in this process.
func Restarted(ctx context.Context) bool {
	p := processOf(ctx)
	return p != nil && p.inherited.Executable != ""
}

// OnTrial reports whether a failure would now bring the previous executable back, which is better than to keep trying.
func OnTrial(ctx context.Context) bool {
	p := processOf(ctx)
	return p != nil && p.onTrial()
}

// LeaveNote keeps a few words, in memory, for the server that follows a restart.
func LeaveNote(ctx context.Context, subject, text string) {
	if p := processOf(ctx); p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.notes[subject] = text
	}
}

// Note returns what the server before a restart left on a subject, or "".
func Note(ctx context.Context, subject string) string {
	if p := processOf(ctx); p != nil {
		return p.inherited.Notes[subject]
	}
	return ""
}

// allNotes has this run's over those that it was left.
func (p *process) allNotes() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	notes := map[string]string{}
	maps.Copy(notes, p.inherited.Notes)
	maps.Copy(notes, p.notes)
	return notes
}
