//go:build !linux

package program

// RelaxTimers does nothing on this system.
func RelaxTimers() {}

// TakeShortTurns does nothing on this system.
func TakeShortTurns() {}
