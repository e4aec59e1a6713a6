package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// A utility behaves like a program, in pipelines and under env too, but runs in this process.
// It returns an error for wrong usage and for a fault of the machine, such as a full disk.
// Other failures give a message and a status.
type utility func(ctx context.Context, c *call) (status int, err error)

var utilities = map[string]utility{"cat": cat, "diff": diff}

// A call holds the arguments, environment and streams of one run of a utility.
type call struct {
	args           []string // without its name
	dir            string
	env            []string
	stdin          io.Reader
	stdout, stderr io.Writer
}

func findUtility(args []string) utility {
	if args[0] != "echo" {
		return utilities[args[0]]
	}
	// In a pipeline lit runs the system's echo, which differs from ours only for options and backslashes.
	if onWindows {
		return pipedEcho // Windows has no echo program, and every path has backslashes
	}
	hasOption := len(args) > 1 && strings.HasPrefix(args[1], "-")
	if hasOption || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, `\`) }) {
		return nil
	}
	return pipedEcho
}

func (s *Shell) runUtility(ctx context.Context, st *stage) (int, error) {
	c := call{args: st.args[1:], dir: s.dir, env: st.env, stdout: st.writer(stdout), stderr: st.writer(stderr)}
	input := st.input
	switch {
	case st.streams[stdin].file != nil:
		c.stdin = st.streams[stdin].file.file
	case input != nil:
		c.stdin = input
	default:
		c.stdin = strings.NewReader("")
	}
	// Closing its files is what interrupts a utility, whether it is waiting or busy.
	defer context.AfterFunc(ctx, func() {
		st.closeStreams()
		_ = input.Close()
		_ = st.output.Close()
	})()
	status, err := st.utility(ctx, &c)
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if err != nil && !isUsageError(err) {
		return 0, fmt.Errorf("%s: %w", st.name(), err)
	}
	return status, err
}

// writer returns where one of the output streams of a builtin or utility goes.
func (st *stage) writer(descriptor int) io.Writer {
	switch to := st.streams[descriptor]; {
	case to.file != nil:
		return to.file.file
	case to.standard == stdout && st.output != nil:
		return st.output
	default:
		return st.log(to.standard)
	}
}

// open opens an operand for reading. The caller calls release.
func (c *call) open(ctx context.Context, name string) (r io.Reader, release func(), err error) {
	if descriptor, ok := streamNames[name]; ok && descriptor == stdin {
		return c.stdin, func() {}, nil
	}
	file, err := openFile(ctx, filePath(c.dir, name), os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	return file, closeWhenDone(ctx, file), nil
}

// fail ends a utility with a message.
func (c *call) fail(format string, args ...any) (int, error) {
	_, err := fmt.Fprintf(c.stderr, format, args...)
	return 1, err
}

func pipedEcho(_ context.Context, c *call) (int, error) {
	text, err := echoText(slices.Clone(c.args))
	if err == nil {
		_, err = io.WriteString(c.stdout, text)
	}
	return 0, err
}

// printEnvironment is env without a command.
func printEnvironment(_ context.Context, c *call) (int, error) {
	name := func(entry string) string { return entry[:max(0, strings.IndexByte(entry, '='))] }
	byName := func(a, b string) int { return strings.Compare(name(a), name(b)) }
	for _, entry := range slices.SortedFunc(slices.Values(c.env), byName) {
		if _, err := io.WriteString(c.stdout, entry+"\n"); err != nil {
			return 0, err
		}
	}
	return 0, nil
}
