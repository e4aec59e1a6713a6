//go:build unix

package debugger

import "golang.org/x/sys/unix"

// signalName returns "" for a number that has no name.
func signalName(number int) string { return unix.SignalName(unix.Signal(number)) }
