// Package panics turns a panic into an error, so that a bug on one goroutine does not cost a run its reports.
package panics

import (
	"fmt"
	"runtime/debug"
)

// An Error is a panic that was caught.
type Error struct {
	Value any
	Stack string // of the goroutine that panicked
}

func (e *Error) Error() string { return fmt.Sprintf("internal error: panic: %v", e.Value) }

// WithStack returns the error followed by its stack.
func (e *Error) WithStack() error { return fmt.Errorf("%w\n\n%s", e, e.Stack) }

// AsError returns a task for an errgroup that fails, with the stack, if f panics.
func AsError(f func() error) func() error {
	return func() (err error) {
		if caught := Catch(func() { err = f() }); caught != nil {
			return caught.WithStack()
		}
		return err
	}
}

// Catch calls f, and returns nil unless it panics. To pass a panic on to
// another goroutine, panic there with the Error, which keeps its stack.
func Catch(f func()) (caught *Error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Error:
			caught = value
		default:
			caught = &Error{Value: value, Stack: string(debug.Stack())}
		}
	}()
	f()
	return nil
}
