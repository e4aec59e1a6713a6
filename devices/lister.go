package devices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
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
//
// sycl-ls names all the devices before it describes any. If it fails after that, List returns them along with
// the error, and [Device.Described] tells which of them can be used.
func (l Lister) List(ctx context.Context, variables ...string) ([]Device, error) {
	call := l.run(ctx, variables, "--verbose")
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	list, parseErr := parseVerbose(call.Stdout, call.err != nil)
	isPartial := slices.ContainsFunc(list, func(d Device) bool { return !d.Described() })
	if errors.Is(call.err, errException) && parseErr == nil && !isPartial {
		return list, nil
	}
	return list, call.explain(cmp.Or(call.err, parseErr))
}

// Summary runs plain `sycl-ls`, which names the devices and describes none.
// Along with an error it returns those that were named before it.
func (l Lister) Summary(ctx context.Context, variables ...string) ([]Device, error) {
	call := l.run(ctx, variables)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	list := readListing(call.Stdout, call.err != nil).summary
	Identify(list)
	return list, call.explain(call.err)
}

// A listerCall is one finished run of sycl-ls.
type listerCall struct {
	proc.Output
	commandLine string
	err         error
}

// exceptionNotice is the only sign of an exception in the versions of sycl-ls that exit with 0 after one.
const exceptionNotice = "SYCL Exception encountered"

var errException = errors.New("stopped by an exception")

func (l Lister) run(ctx context.Context, variables []string, options ...string) listerCall {
	timeout := cmp.Or(l.Timeout, DefaultTimeout)
	args := slices.Concat(l.Command, options)
	limited, cancel := activetime.WithTimeout(ctx, timeout)
	defer cancel()
	command := proc.Command{Path: args[0], Args: args, Dir: l.Dir, Env: environ.With(l.Env, variables...)}
	out, err := proc.Capture(limited, command, "")
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %v; a device or its driver may be hung", timeout)
	case err != nil:
	case out.Status < 0:
		err = fmt.Errorf("killed by signal %d", -out.Status)
	case out.Status > 0:
		err = fmt.Errorf("exit status %d", out.Status)
	case strings.Contains(out.Stderr+out.Stdout, exceptionNotice):
		err = errException
	}
	commandLine := strings.Join(append(slices.Clone(variables), words.Join(args)), " ")
	return listerCall{Output: out, commandLine: commandLine, err: err}
}

// explain adds the command and its error output to an error, which may be nil.
func (c listerCall) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w%s", c.commandLine, err, stderrTail(c.Stderr))
}

var routineMessage = regexp.MustCompile(`^(<LOADER>\[INFO\]|INFO: Output filtered|To see device ids)`)

// stderrTail returns the end of sycl-ls's error output, without its routine messages.
func stderrTail(stderr string) string {
	const maxLines = 10
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if line != "" && !routineMessage.MatchString(line) {
			lines = append(lines, fmt.Sprintf("\n  %.300s", line))
		}
	}
	return strings.Join(lines[max(0, len(lines)-maxLines):], "")
}
