package shell

import (
	"slices"

	"github.com/e2elit/e2elit/internal/proc"
)

// A State is what builtins such as cd and export have made of a shell.
type State struct {
	dir      string
	dirStack []string
	env      []string
	umask    *int
	limits   []proc.Limit
}

// State returns a copy of the shell's state.
func (s *Shell) State() State {
	return State{s.dir, slices.Clone(s.dirStack), slices.Clone(s.env), s.umask, slices.Clone(s.limits)}
}

// SetState gives the shell a state, which may come from another one.
func (s *Shell) SetState(state State) {
	s.dir = state.dir
	s.dirStack = slices.Clone(state.dirStack)
	s.env = slices.Clone(state.env)
	s.umask = state.umask
	s.limits = slices.Clone(state.limits)
}

// Dir returns the working directory.
func (a State) Dir() string { return a.dir }

// Equal reports whether two states of one shell are the same.
func (a State) Equal(b State) bool {
	return a.dir == b.dir && a.umask == b.umask &&
		slices.Equal(a.dirStack, b.dirStack) && slices.Equal(a.env, b.env) && slices.Equal(a.limits, b.limits)
}
