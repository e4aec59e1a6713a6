package cache

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/proc"
)

// A compilerRun is one execution of the compiler, with its streams captured.
type compilerRun struct {
	status      int
	err         error
	diagnostics diagnostics // not yet written to the command's own streams
	complete    bool        // diagnostics holds all that the compiler printed
	linkInputs  []byte
}

func (c *compilerRun) failed() bool { return c.status != 0 || c.err != nil }

var errNoCapture = errors.New("cannot capture the diagnostics")

func captureFailed(err error) *compilerRun {
	return &compilerRun{err: &refusal.Error{Reason: errNoCapture, Detail: err.Error()}}
}

// capture runs cmd with its streams in memory, where a full disk cannot cut them short.
// What does not fit there goes on to the command's own streams.
func (r *request) capture(ctx context.Context, cmd proc.Command, merged bool) *compilerRun {
	list, err := host.MemoryFile()
	if err != nil {
		return captureFailed(err)
	}
	defer list.Close() //nolint:errcheck // only read here
	stdout, err := openStream(cmd.Stdout)
	if err != nil {
		return captureFailed(err)
	}
	stderr, err := openStream(cmd.Stderr)
	if err != nil {
		stdout.finish()
		return captureFailed(err)
	}
	cmd.Stdin = list
	cmd.Stdout = stdout.writer
	cmd.Stderr = stderr.writer
	if merged {
		cmd.Stderr = cmd.Stdout
	}
	status, err := r.next(ctx, cmd)
	stdoutComplete := stdout.finish()
	stderrComplete := stderr.finish()
	linkInputs, readErr := io.ReadAll(io.NewSectionReader(list, 0, math.MaxInt64))
	return &compilerRun{
		status:      status,
		err:         cmp.Or(err, readErr),
		diagnostics: diagnostics{Stdout: stdout.buffered, Stderr: stderr.buffered},
		complete:    stdoutComplete && stderrComplete,
		linkInputs:  linkInputs,
	}
}
