package devices

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
)

// DefaultTimeout is how long sycl-ls may take unless a [Lister] says otherwise.
const DefaultTimeout = 30 * time.Second

// A Lister runs sycl-ls.
type Lister struct {
	// Command is the path of sycl-ls, or the path and arguments of a launcher followed by it.
	Command []string
	Env     []string // NAME=value; the whole environment
	Dir     string
	Timeout time.Duration
}

// List runs `sycl-ls --verbose` once, with further NAME=value variables.
func (l Lister) List(ctx context.Context, variables ...string) ([]Device, error) {
	if l.Timeout == 0 {
		l.Timeout = DefaultTimeout
	}
	args := append(slices.Clone(l.Command), "--verbose")
	limited, cancel := activetime.WithTimeout(ctx, l.Timeout)
	defer cancel()
	command := proc.Command{Path: args[0], Args: args, Dir: l.Dir, Env: environ.With(l.Env, variables...)}
	out, err := proc.Capture(limited, command, "")
	var list []Device
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %v; a device or its driver may be hung", l.Timeout)
	case err != nil:
	case out.Status < 0:
		err = fmt.Errorf("killed by signal %d", -out.Status)
	case out.Status > 0:
		err = fmt.Errorf("exit status %d", out.Status)
	default:
		list, err = Parse(out.Stdout)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w%s", words.Join(args), err, stderrTail(out.Stderr))
	}
	return list, nil
}

// stderrTail returns the end of sycl-ls's error output, without the loader's routine messages.
func stderrTail(stderr string) string {
	const maxLines = 10
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "<LOADER>[INFO]") {
			lines = append(lines, fmt.Sprintf("\n  %.300s", line))
		}
	}
	return strings.Join(lines[max(0, len(lines)-maxLines):], "")
}
