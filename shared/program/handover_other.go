//go:build !linux

package program

import "os"

func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "edgehop-handover-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// openRunningExecutable returns 0, as this system cannot start a file that has been replaced.
func openRunningExecutable() int { return 0 }

func descriptorPath(int) string { return "" }

func restoreProcessName(string) {}
