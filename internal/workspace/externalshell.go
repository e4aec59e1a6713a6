package workspace

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/suite"
)

// Valgrind holds lit's --vg options. As in lit, they wrap only the external shell and GoogleTest programs.
type Valgrind struct {
	Enabled, CheckLeaks bool
	Args                []string
}

func (v Valgrind) features() []string {
	switch {
	case !v.Enabled:
		return nil
	case v.CheckLeaks:
		return []string{"valgrind", "vg_leak"}
	}
	return []string{"valgrind"}
}

// command returns what goes in front of a program, or nil without --vg.
func (v Valgrind) command() []string {
	if !v.Enabled {
		return nil
	}
	leakCheck := "--leak-check=no"
	if v.CheckLeaks {
		leakCheck = "--leak-check=full"
	}
	command := []string{
		"valgrind", "-q", "--run-libc-freeres=no", "--tool=memcheck", "--trace-children=yes", "--error-exitcode=123",
		leakCheck,
	}
	return append(command, v.Args...)
}

// wrap returns the command that runs a program as the options ask.
func (v Valgrind) wrap(program string) (command []string, err error) {
	command = append(v.command(), program)
	if !v.Enabled {
		return command, nil
	}
	if command[0], err = exec.LookPath(command[0]); err != nil {
		return nil, fmt.Errorf("--vg: %w", err)
	}
	return command, nil
}

// externalShell returns the command for the scripts of ShTest(execute_external=True), if any test needs it.
func externalShell(found *suite.Found, path []string, valgrind Valgrind) ([]string, error) {
	if !slices.ContainsFunc(found.Tests, func(t suite.Test) bool { return t.Dir.FormatSettings.External }) {
		return nil, nil
	}
	dirs := append(slices.Clone(path), os.Getenv("PATH"))
	name := cmp.Or(found.Shared.BashPath, "bash")
	shell, exists := proc.LookPath(name, strings.Join(dirs, string(os.PathListSeparator)), "")
	switch {
	case !exists && found.Shared.BashPath != "":
		return nil, fmt.Errorf("lit_config.bashPath is %q, and there is no such program", name)
	case !exists && runtime.GOOS == "windows":
		return []string{"cmd", "/c"}, nil
	case !exists:
		shell = "/bin/sh"
	}
	return valgrind.wrap(shell)
}
