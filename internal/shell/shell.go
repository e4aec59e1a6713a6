// Package shell runs RUN lines: in lit's internal dialect, with its builtins
// and its trace, or through an external shell. docs/reference/shell.md describes both.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/e2elit/e2elit/internal/proc"
)

// Options describe where and how the commands of one attempt of a test run.
type Options struct {
	Dir      string // absolute
	Env      []string
	Pipefail bool
	Tree     *proc.Tree
	// Intercept, if set, wraps each external program.
	Intercept proc.Interceptor
	// HasTimeout selects the trace that lit writes when a time limit is set.
	HasTimeout bool
	// NotFound, if set, gives advice to follow "command not found".
	NotFound func(name string) string
	// UpdateTest is the test's file, if a failing diff is to update its reference.
	UpdateTest string
	// Output, if set, gets what the commands print, without the command lines that the trace has.
	Output io.Writer
}

// exec runs a program in the tree, through the interceptor if there is one.
func (o Options) exec(ctx context.Context, cmd proc.Command) (status int, note string, err error) {
	if o.Intercept != nil {
		return o.Intercept(ctx, cmd, o.Tree.Run)
	}
	status, err = o.Tree.Run(ctx, cmd)
	return status, "", err
}

// A Shell runs the lines of one attempt, one after another. It is not safe for concurrent use.
type Shell struct {
	options Options
	trace   trace

	dir      string
	dirStack []string
	env      []string
	umask    *int
	limits   []proc.Limit

	openPipes []*proc.Drain // pipes that background processes still have open
	splitDir  string        // where split-file put the parts of the test's file

	hadUsageError bool
	lastFailure   Failure
}

// Statuses that do not come from a program.
const (
	statusHardError = 127
	statusKilled    = -9
)

// A hardError ends the test as a failure, whatever "not", "||" or ";" surround the command.
type hardError string

func (e hardError) Error() string { return string(e) }

func hardErrorf(format string, args ...any) error {
	return hardError(fmt.Sprintf(format, args...))
}

func isHard(err error) bool {
	_, hard := errors.AsType[hardError](err)
	return hard
}

// New returns a shell that holds no descriptor yet. The caller must Close it.
func New(options Options) *Shell {
	return &Shell{options: options, trace: newTrace(options.HasTimeout), dir: options.Dir, env: options.Env}
}

// Run executes a line and traces it under a label such as "RUN: at line 3". The error is ctx's
// if ctx ended; any other means that the line could not be carried out, so there is no verdict.
func (s *Shell) Run(ctx context.Context, label string, line *Line) (status int, err error) {
	if ctx.Err() != nil {
		return statusKilled, ctx.Err()
	}
	s.trace.line(label, line.text)
	if err := line.checkForeground(); err != nil {
		return 1, err
	}
	for _, p := range line.pipelines {
		if after := p[0].After; after == "&&" && status != 0 || after == "||" && status == 0 {
			continue
		}
		s.lastFailure = Failure{}
		status, err = s.runPipeline(ctx, p)
		switch {
		case ctx.Err() != nil:
			return statusKilled, ctx.Err()
		case isHard(err):
			s.hadUsageError = isUsageError(err)
			return statusHardError, nil
		case err != nil:
			return 1, err
		}
	}
	return status, nil
}

// Note adds text to the trace, with "# " in front of each line.
func (s *Shell) Note(text string) { s.trace.note(text) }

// Close releases the shell's descriptors and returns its trace. Close the
// tree first, so that no background process is left to write to a closed pipe.
func (s *Shell) Close() string {
	for _, drain := range s.openPipes {
		drain.Close()
	}
	s.openPipes = nil
	return s.trace.finish()
}
