package shell

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/proc"
)

// A builtin may change the shell, so it cannot be part of a pipeline. It writes
// to the stage's logs, and only echo honours redirections.
type builtin func(ctx context.Context, s *Shell, st *stage) (status int, err error)

var builtins = map[string]builtin{
	":":      func(context.Context, *Shell, *stage) (int, error) { return 0, nil },
	"@echo":  echo,
	"cd":     cd,
	"echo":   echo,
	"export": export,
	"mkdir":  mkdir,
	"popd":   popd,
	"pushd":  pushd,
	"rm":     rm,
	"ulimit": ulimit,
	"umask":  umask,
}

// IsBuiltin reports whether the shell carries out a command itself, without starting a program.
func IsBuiltin(args []string) bool { return builtins[args[0]] != nil || findUtility(args) != nil }

// findBuiltin sets the stage's builtin if the command names one, and fails if that builtin is not allowed there.
// alone says that the pipeline has no other command.
func (st *stage) findBuiltin(alone bool) error {
	run, found := builtins[st.name()]
	if !found || st.name() == "echo" && !alone { // in a pipeline, echo is a utility or a program
		return nil
	}
	switch {
	case st.underEnv:
		return usageErrorf("Error: 'env' cannot call '%s'", st.name())
	case st.expectsCrash():
		return usageErrorf("Error: 'not --crash' cannot call '%s'", st.name())
	case !alone:
		return usageErrorf("Unsupported: '%s' cannot be part of a pipeline", st.name())
	}
	st.builtin = run
	return nil
}

func onlyArgument(name string, args []string) (string, error) {
	if len(args) != 1 {
		return "", usageErrorf("'%s' supports only one argument", name)
	}
	return args[0], nil
}

// cd does not check the directory; the next program fails to start instead.
func cd(ctx context.Context, s *Shell, st *stage) (int, error) {
	args, err := expand(ctx, s.dir, st.words[1:])
	if err != nil {
		return 0, err
	}
	dir, err := onlyArgument(st.name(), args)
	if err != nil {
		return 0, err
	}
	path := absolute(s.dir, dir)
	if err := refuseOption(st.name(), dir); err != nil && !isDir(path) {
		return 0, err
	}
	s.dir = path
	return 0, nil
}

func pushd(ctx context.Context, s *Shell, st *stage) (int, error) {
	s.dirStack = append(s.dirStack, s.dir)
	return cd(ctx, s, st)
}

func popd(_ context.Context, s *Shell, st *stage) (int, error) {
	last := len(s.dirStack) - 1
	switch {
	case len(st.words) > 1:
		return 0, usageError("'popd' does not support arguments")
	case last < 0:
		return 0, usageError("popd: directory stack empty")
	}
	s.dir = s.dirStack[last]
	s.dirStack = s.dirStack[:last]
	return 0, nil
}

func export(_ context.Context, s *Shell, st *stage) (int, error) {
	if _, err := onlyArgument("export", Texts(st.words[1:])); err != nil {
		return 0, err
	}
	if err := checkEnvArguments("export", st.words[1:]); err != nil {
		return 0, err
	}
	s.env = applyEnvArguments(s.env, st.words[1:])
	return 0, nil
}

func umask(_ context.Context, s *Shell, st *stage) (int, error) {
	if onWindows {
		return 0, usageError("'umask' not supported on this system")
	}
	text, err := onlyArgument("umask", Texts(st.words[1:]))
	if err != nil {
		return 0, err
	}
	mask, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 31)
	if err != nil {
		return 0, usageErrorf("Error: 'umask': invalid literal for int() with base 8: %s", pythonQuote(text))
	}
	s.umask = new(int(mask))
	return 0, nil
}

var ulimitOptions = map[string]struct {
	resource proc.Resource
	unit     uint64
}{
	"-f": {proc.FileSize, 1},
	"-n": {proc.OpenFiles, 1},
	"-s": {proc.StackSize, 1024},
	"-v": {proc.AddressSpace, 1024},
}

func ulimit(_ context.Context, s *Shell, st *stage) (int, error) {
	if onWindows {
		return 0, usageError("'ulimit' not supported on this system")
	}
	if len(st.words) != 3 {
		return 0, usageError("'ulimit' requires two arguments")
	}
	flag := st.words[1].Text
	text := st.words[2].Text
	count, err := strconv.ParseUint(text, 10, 64)
	if err != nil && text != "unlimited" {
		return 0, usageErrorf("Error: 'ulimit': invalid literal for int() with base 10: %s", pythonQuote(text))
	}
	option, ok := ulimitOptions[flag]
	if !ok {
		return 0, usageErrorf("'ulimit' does not support option: %s", flag)
	}
	limit := proc.Limit{Resource: option.resource, Value: count * option.unit}
	if text == "unlimited" || count > math.MaxInt64/option.unit {
		limit.Value = proc.Unlimited
	}
	replaced := func(l proc.Limit) bool { return l.Resource == limit.Resource }
	s.limits = append(slices.DeleteFunc(slices.Clone(s.limits), replaced), limit)
	return 0, nil
}

func echo(ctx context.Context, s *Shell, st *stage) (int, error) {
	if err := s.openStreams(ctx, st); err != nil {
		return 0, err
	}
	if err := checkEchoRedirects(st.name(), st.command.Redirects); err != nil {
		return 0, err
	}
	args, err := expand(ctx, s.dir, st.words[1:])
	if err != nil {
		return 0, err
	}
	text, err := echoText(args)
	if err != nil {
		return 0, err
	}
	if target := st.streams[stdout].file; target != nil {
		defer closeWhenDone(ctx, target.file)()
	}
	if _, err := io.WriteString(st.writer(stdout), text); err != nil {
		return 0, fmt.Errorf("echo: %w", err)
	}
	return 0, nil
}

func checkEchoRedirects(name string, redirects []Redirect) error {
	streams, err := planStreams(redirects)
	if err != nil {
		return err
	}
	if streams[stdin].file != nil || streams[stderr] != (stream{standard: stderr}) {
		return usageErrorf("stdin and stderr redirects not supported for %s", name)
	}
	return nil
}

func echoText(args []string) (text string, err error) {
	escapes := false
	end := "\n"
	for ; len(args) > 0 && (args[0] == "-e" || args[0] == "-n"); args = args[1:] {
		if args[0] == "-e" {
			escapes = true
		} else {
			end = ""
		}
	}
	for i := 0; escapes && i < len(args) && err == nil; i++ {
		args[i], err = unescape(args[i])
	}
	return strings.Join(args, " ") + end, err
}
