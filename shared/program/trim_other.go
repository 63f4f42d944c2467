//go:build !linux

package program

func unmapExecutable() {}
