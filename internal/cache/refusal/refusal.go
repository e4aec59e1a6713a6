// Package refusal has the error that says why a command is not cached.
// The statistics group commands by its reason, and a test's log also shows its detail.
package refusal

import "errors"

// An Error is a reason that many commands may share, with a detail that is particular to one.
type Error struct {
	Reason error
	Detail string // such as a path
}

func (e *Error) Error() string { return e.Reason.Error() + ": " + e.Detail }

func (e *Error) Unwrap() error { return e.Reason }

// New returns an [Error] for a reason that no caller tests for.
func New(reason, detail string) error { return &Error{Reason: errors.New(reason), Detail: detail} }

// Split returns the reason and the detail of an [Error]. Any other error is all reason.
func Split(err error) (reason, detail string) {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Reason.Error(), refused.Detail
	}
	return err.Error(), ""
}
