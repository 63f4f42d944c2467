package program

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// checkPassed ends what --check prints. An executable that exits with 0 and does not say so is not Edgehop.
	checkPassed  = "can start with these settings."
	checkTimeout = 20 * time.Second
	// prepareVariable tells a check that a restart has run it. One that is run by hand, perhaps as another user, must write nothing.
	prepareVariable = variablePrefix + "_PREPARE_RESTART"
	// maxCheckOutput is as much as is kept of what a check prints.
	maxCheckOutput = 4 << 10
)

// candidate is an executable that has passed its check.
type candidate struct{ file os.FileInfo }

// awaitRestart returns once a restart has been asked for and the executable has passed, or with nil when ctx ends.
func (p *process) awaitRestart(ctx context.Context) *candidate {
	select {
	case <-p.started:
	case <-ctx.Done():
		return nil
	}
	if p.inherited.Failure != "" {
		slog.Error("the restart failed, so the previous executable runs again, with the previous settings", "error", p.inherited.Failure)
	} else if Restarted(ctx) {
		slog.Info("restarted", "release", Release())
	}
	for {
		select {
		case <-p.restarts:
		case <-ctx.Done():
			return nil
		}
		next, err := p.check(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err == nil {
			slog.Info("restarting", "executable", p.executable)
			return next
		}
		slog.Error("not restarting, as the new executable cannot start; this one goes on", "executable", p.executable, "error", err)
	}
}

// check runs the executable with --check, while this one serves.
func (p *process) check(ctx context.Context) (*candidate, error) {
	file, err := os.Stat(p.executable)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var printed firstBytes
	command := exec.CommandContext(limited, p.executable, slices.Concat(os.Args[1:], []string{"--" + checkFlag})...) //nolint:gosec // this program's own command line
	command.Env = slices.Concat(p.environment, []string{prepareVariable + "=1"})
	command.Stdout = &printed
	command.Stderr = &printed
	command.WaitDelay = time.Second
	err = command.Run()
	words := strings.TrimSpace(string(printed))
	switch {
	case limited.Err() != nil:
		return nil, fmt.Errorf("--check did not end within %s", checkTimeout)
	case err != nil && words != "":
		return nil, fmt.Errorf("%w: %s", err, words)
	case err != nil:
		return nil, err
	case !strings.Contains(words, checkPassed):
		return nil, errors.New("it exited without answering --check")
	default:
		return &candidate{file}, nil
	}
}

// passCheck is the other side of check.
func (p *process) passCheck(server Server) error {
	if os.Getenv(prepareVariable) != "" {
		if err := server.Prepare(p.stopped); err != nil {
			return err
		}
	}
	fmt.Println(p.name, Release(), checkPassed)
	return nil
}

// firstBytes keeps the start of what is written.
type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), maxCheckOutput-len(*b))]...)
	return len(data), nil
}

func (c *candidate) isAt(path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, c.file) && now.Size() == c.file.Size() && now.ModTime().Equal(c.file.ModTime())
}

// become replaces the process with the new executable, or failing that with this one.
func (p *process) become(next *candidate) error {
	self := openRunningExecutable()
	err := errors.New("the executable changed after its check, and will be checked again")
	if next.isAt(p.executable) {
		err = p.replace(p.executable, handover{Previous: self, Settings: p.settings})
	} else {
		p.restartAgain()
	}
	if err == nil || self == 0 {
		return err
	}
	return p.goBack(self, p.settings, err.Error())
}

// goBack replaces the process with an executable that ran before, and whose file may be gone.
func (p *process) goBack(executable int, with settings, failure string) error {
	return p.replace(descriptorPath(executable), handover{Failure: failure, Settings: with})
}

func (p *process) restartAgain() {
	select {
	case p.restarts <- syscall.SIGUSR2:
	default:
	}
}

// replace returns only with an error, or with nil if the process has been told to stop.
func (p *process) replace(path string, h handover) error {
	// Until the new executable has its handlers, SIGUSR2 would end it. A signal that is ignored stays so.
	signal.Ignore(syscall.SIGUSR2)
	h.Again = len(p.restarts) > 0
	h.Executable = p.executable
	h.Notes = p.allNotes()
	if p.stopRequested() {
		return nil
	}
	h.Sockets = p.sockets.list()
	variable, err := h.send()
	if err != nil {
		return fmt.Errorf("hand the listeners over: %w", err)
	}
	err = syscall.Exec(path, os.Args, slices.Concat(p.environment, []string{variable})) //nolint:gosec // this program's own command line
	return fmt.Errorf("start %s: %w", path, err)
}

// stopRequested leaves no moment at which SIGINT or SIGTERM would be caught, and then forgotten.
func (p *process) stopRequested() bool {
	late := make(chan os.Signal, 1)
	signal.Notify(late, os.Interrupt, syscall.SIGTERM)
	signal.Reset(os.Interrupt, syscall.SIGTERM)
	signal.Stop(late) // waits for a signal that is on its way
	return len(late) > 0 || p.stopped.Err() != nil
}

// ownPath is where a new executable will be put. That is the name by which this one was started, which may
// be a link that an upgrade moves. It must be asked before the file is replaced.
func ownPath() string {
	running, _ := os.Executable() // with none, a restart is refused
	named, err := exec.LookPath(os.Args[0])
	if err != nil {
		return running
	}
	named, err = filepath.Abs(named)
	runningFile, runningErr := os.Stat(running)
	namedFile, namedErr := os.Stat(named)
	if errors.Join(err, runningErr, namedErr) != nil || !os.SameFile(runningFile, namedFile) {
		return running
	}
	return named
}
