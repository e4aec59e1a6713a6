// Package proc starts programs and makes sure that nothing they start outlives its owner.
package proc

import (
	"context"
	"fmt"
	"os"
	"syscall"
)

// A Command is one program to execute.
type Command struct {
	Path string   // the program, already looked up
	Args []string // including the program's name
	Dir  string
	Env  []string // the whole environment

	// A nil file is the null device. The caller keeps ownership of the files.
	Stdin, Stdout, Stderr *os.File

	Umask  *int
	Limits []Limit
}

// A Limit is a resource limit, set both soft and hard.
type Limit struct {
	Resource Resource
	Value    uint64 // Unlimited for none
}

// Unlimited is the Limit.Value that lifts a limit.
const Unlimited = ^uint64(0)

// A Resource is something that ulimit can restrict.
type Resource int

// The resources. Sizes are in bytes.
const (
	AddressSpace Resource = iota
	StackSize
	OpenFiles
	FileSize
	CoreSize
)

// An Exec runs a command to its end and returns its exit status, or -N for death by signal N.
// An error means that it could not be started, or that ctx ended and it was killed.
type Exec func(ctx context.Context, cmd Command) (status int, err error)

// An Interceptor stands between the shell and a program. It may return a result in place of
// the program, or call next any number of times. A note goes into the test's log.
type Interceptor func(ctx context.Context, cmd Command, next Exec) (status int, note string, err error)

// DescribeStatus puts the status of an [Exec] into words.
func DescribeStatus(status int) string {
	if status < 0 {
		return fmt.Sprintf("signal %d (%v)", -status, syscall.Signal(-status))
	}
	return fmt.Sprintf("exit status %d", status)
}
