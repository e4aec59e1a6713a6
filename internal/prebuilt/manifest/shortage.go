package manifest

import (
	"sync/atomic"

	"github.com/e2elit/e2elit/internal/proc"
)

// A shortage remembers that a file could not be read for want of descriptors or memory. Such a file must count
// neither as absent nor as changed. It is safe for concurrent use.
type shortage struct{ first atomic.Pointer[error] }

func (s *shortage) note(err error) {
	if err != nil && proc.IsHostFault(err) {
		s.first.CompareAndSwap(nil, &err)
	}
}

func (s *shortage) err() error {
	if first := s.first.Load(); first != nil {
		return *first
	}
	return nil
}

// Err is not nil if a shortage has made some result of the tree unreliable.
func (t *Tree) Err() error { return t.shortage.err() }

// Err is not nil if a shortage has made some hash unreliable.
func (s *Sources) Err() error { return s.shortage.err() }
