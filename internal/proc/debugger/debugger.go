// Package debugger turns a command into one that runs it under gdb, lldb or another tool.
package debugger

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
)

// A Tool is a debugger, or any program that takes a command as its last arguments.
type Tool struct {
	words []string // the first is a path
}

// Find returns gdb or else lldb, from PATH. On macOS, where gdb needs signing, lldb comes first.
func Find() (Tool, error) {
	names := []string{"gdb", "lldb"}
	if runtime.GOOS == "darwin" {
		slices.Reverse(names)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return Tool{[]string{path}}, nil
		}
	}
	return Tool{}, errors.New("there is neither gdb nor lldb on PATH; install one, for example with `apt install gdb`")
}

// Named returns the tool that a command line starts.
func Named(command []string) (Tool, error) {
	path, err := exec.LookPath(command[0])
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return Tool{}, fmt.Errorf("there is no program %q; install it, or give its path", command[0])
	}
	return Tool{append([]string{path}, command[1:]...)}, nil
}

// is reports whether the tool is a debugger of the given family, such as gdb-oneapi or rocgdb for gdb.
func (t Tool) is(family string) bool {
	name, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(t.words[0]), ".exe"), "-")
	return strings.HasSuffix(name, family) || strings.HasSuffix(t.words[0], "-"+family)
}

// Start returns the command that starts cmd under the tool. The program reads the file named by input, unless
// that is empty. If ownsInput is false, the caller must open that file as the tool's standard input.
func (t Tool) Start(cmd proc.Command, input string) (started proc.Command, ownsInput bool) {
	switch {
	case t.is("gdb"):
		return t.gdb(cmd, redirections{input: input}, "-q"), true
	case t.is("lldb"):
		return t.lldb(cmd, redirections{input: input}), true
	}
	cmd.Args = slices.Concat(t.words, []string{cmd.Path}, cmd.Args[1:])
	cmd.Path = t.words[0]
	for _, name := range []string{"HOME", "TERM"} { // which the tool may need
		if _, has := environ.Lookup(cmd.Env, name); !has && os.Getenv(name) != "" {
			cmd.Env = environ.With(cmd.Env, name+"="+os.Getenv(name))
		}
	}
	return cmd, false
}

const maxFrames = "100"

// Backtrace returns the command that runs cmd without its output, and prints the stack when it gets the signal.
// The tool must be one from [Find]. lldb also stops at another signal that the program would have handled.
func (t Tool) Backtrace(cmd proc.Command, signal int, input string) proc.Command {
	streams := redirections{input: input, silent: true}
	if input == "" {
		streams.input = os.DevNull
	}
	if t.is("lldb") {
		return t.lldb(cmd, streams, "--batch", "--no-lldbinit", "-k", "bt "+maxFrames, "-k", "quit 0")
	}
	options := []string{"-batch", "-nx", "-iex", "set debuginfod enabled off"}
	if name := signalName(signal); name != "" {
		options = append(options, "-iex", "handle all nostop noprint pass", "-iex", "handle "+name+" stop print")
	}
	wrapped := t.gdb(cmd, streams, options...)
	wrapped.Args = append(wrapped.Args, "-ex", "bt "+maxFrames)
	return wrapped
}

// Stack returns the part of a [Tool.Backtrace]'s output that shows the crash, or "" if there was none.
func (Tool) Stack(output string) string {
	for _, marker := range []string{" received signal ", "stop reason = signal", "stop reason = EXC_"} {
		if at := strings.Index(output, marker); at >= 0 {
			return strings.TrimSpace(output[strings.LastIndexByte(output[:at], '\n')+1:])
		}
	}
	return ""
}

type redirections struct {
	input  string
	silent bool
}

// loadable returns the program and its arguments. A debugger cannot load a script, but it follows env into the
// script's interpreter, and from there into a program that the script replaces itself with.
func loadable(cmd proc.Command) (program string, args []string) {
	if files.IsScript(cmd.Path) {
		return "/usr/bin/env", append([]string{cmd.Path}, cmd.Args[1:]...)
	}
	return cmd.Path, cmd.Args[1:]
}

// withTool returns cmd as a command of the tool, in our own environment. The test's is for the program alone,
// because its LD_LIBRARY_PATH may hold other versions of the debugger's libraries.
func (t Tool) withTool(cmd proc.Command, args []string) proc.Command {
	cmd.Path = t.words[0]
	cmd.Args = slices.Concat(t.words, args)
	cmd.Env = environ.With(os.Environ(), "SHELL=/bin/sh") // gdb has $SHELL read the arguments
	return cmd
}

func (t Tool) gdb(cmd proc.Command, streams redirections, options ...string) proc.Command {
	program, args := loadable(cmd)
	line := words.Join(args)
	if streams.input != "" {
		line += " <" + words.Quote(streams.input)
	}
	if streams.silent {
		line += " >/dev/null 2>&1"
	}
	// These come before the user's own commands, which may start the program.
	options = append(options, "-iex", "set confirm off", "-iex", "unset environment", "-iex", "set confirm on")
	var padded []string
	for _, variable := range cmd.Env {
		options = append(options, "-iex", "set environment "+variable)
		if _, value, _ := strings.Cut(variable, "="); value != strings.TrimSpace(value) {
			padded = append(padded, variable)
		}
	}
	if len(padded) > 0 { // gdb trims the values
		options = append(options, "-iex", "set exec-wrapper /usr/bin/env "+words.Join(padded))
	}
	return t.withTool(cmd, append(options, "-iex", "set args "+line, "-ex", "run", program))
}

func (t Tool) lldb(cmd proc.Command, streams redirections, options ...string) proc.Command {
	program, args := loadable(cmd)
	launch := "process launch"
	for _, variable := range cmd.Env {
		launch += " --environment " + quoteForLLDB(variable)
	}
	if streams.input != "" {
		launch += " --stdin " + quoteForLLDB(streams.input)
	}
	if streams.silent {
		launch += " --stdout /dev/null --stderr /dev/null"
	}
	launch += " --" // arguments on lldb's own command line would lose the empty ones
	for _, arg := range args {
		launch += " " + quoteForLLDB(arg)
	}
	options = append(options, "-O", "settings set target.inherit-env false",
		"-O", "settings set target.process.stop-on-exec false")
	if streams.silent { // turning it off needs a right that containers lack
		options = append(options, "-O", "settings set target.disable-aslr false")
	}
	return t.withTool(cmd, append(options, "-Q", "-o", launch, "--", program))
}

// quoteForLLDB uses single quotes, in which lldb gives no character a meaning.
func quoteForLLDB(text string) string { return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'" }
