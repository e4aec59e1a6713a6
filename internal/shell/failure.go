package shell

import (
	"path/filepath"

	"github.com/e2elit/e2elit/internal/proc"
)

// PipeLimit is how many bytes are kept of what goes through one pipe: the first half and the last.
const PipeLimit = 2 << 20

// A Failure is what the trace does not show of a pipeline that failed.
type Failure struct {
	Crashes []Crash
	Piped   []Piped
}

// A Crash is a program that was ended by a signal or an exception, and was not expected to be.
type Crash struct {
	Command proc.Command // without its streams
	Status  int
	// It read InputFile or, if that is empty, Input.
	InputFile, Input string
	InputIsCut       bool // Input is only the two ends
}

// Piped is what a program wrote into the pipe to the next command.
type Piped struct {
	Program  string
	Position int // in the pipeline, from 1
	Text     string
}

// LastFailure describes the last pipeline that was run. It is zero if that did not fail.
func (s *Shell) LastFailure() Failure { return s.lastFailure }

// failureOf takes the stages once their statuses are final.
func failureOf(stages []*stage) (f Failure) {
	input := ""
	for i, st := range stages {
		if st.path != "" && st.status != 0 && st.err == nil && proc.DescribeCrash(int64(st.programStatus)) != "" {
			crash := Crash{Command: st.started, Status: st.programStatus, Input: input}
			if redirected := st.streams[stdin].file; redirected != nil {
				crash.InputFile = redirected.path
			} else if i > 0 {
				crash.InputIsCut = stages[i-1].piped.Len() > PipeLimit
			}
			f.Crashes = append(f.Crashes, crash)
		}
		input = st.piped.String()
		if st.path != "" && input != "" {
			f.Piped = append(f.Piped, Piped{filepath.Base(st.path), i + 1, input})
		}
	}
	return f
}
