package program

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// handoverVariable has the number of the descriptor from which a handover is read.
const handoverVariable = variablePrefix + "_HANDOVER"

// handover is what an executable tells the one that takes its place. That may be of
// an earlier or a later release, so fields may be added, but not changed.
type handover struct {
	// Executable is the path at which a restart finds the next one.
	Executable string            `json:"executable"`
	Sockets    []*socket         `json:"sockets"`
	Notes      map[string]string `json:"notes"`
	// Again says that another restart has been asked for.
	Again bool `json:"again"`
	// Previous, if not 0, is a descriptor of the executable to go back to.
	Previous int `json:"previous"`
	// Settings are what the previous executable read from files, which may since have been spoiled.
	Settings settings `json:"settings"`
	// Failure, if not empty, says why the previous executable has been brought back.
	Failure string `json:"failure"`
}

// descriptors are those that cross to the next executable.
func (h *handover) descriptors() (all []int) {
	for _, s := range h.Sockets {
		all = append(all, s.Descriptor)
	}
	if h.Previous != 0 {
		all = append(all, h.Previous)
	}
	return all
}

// send returns the variable for the next executable's environment. It names a file with no path, since settings hold secrets.
func (h *handover) send() (variable string, err error) {
	file, err := namelessFile()
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := json.NewEncoder(file).Encode(h); err != nil {
		return "", err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	for _, descriptor := range h.descriptors() {
		if _, err := unix.FcntlInt(uintptr(descriptor), unix.F_SETFD, 0); err != nil {
			return "", err
		}
	}
	kept, err := unix.Dup(int(file.Fd())) // a copy stays open across exec
	return fmt.Sprintf("%s=%d", handoverVariable, kept), err
}

// receiveHandover returns an empty one at an ordinary start.
func receiveHandover() (handover, error) {
	descriptor, err := strconv.ParseUint(os.Getenv(handoverVariable), 10, 31)
	if err != nil {
		return handover{}, nil // the variable is not set
	}
	_ = os.Unsetenv(handoverVariable) // cannot fail on Unix
	file := os.NewFile(uintptr(descriptor), "the handover")
	defer file.Close()
	var h handover
	if err := json.NewDecoder(file).Decode(&h); err != nil {
		return handover{}, fmt.Errorf("%s is set by a restart alone: %w", handoverVariable, err)
	}
	for _, descriptor := range h.descriptors() {
		unix.CloseOnExec(descriptor)
	}
	if h.Failure != "" {
		restoreProcessName(filepath.Base(h.Executable))
	}
	return h, nil
}
