package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/suite"
)

// Valgrind holds lit's --vg options. As in lit, they wrap only the external shell.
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

// wrap returns the command that runs a program as the options ask.
func (v Valgrind) wrap(program string) ([]string, error) {
	if !v.Enabled {
		return []string{program}, nil
	}
	valgrind, err := exec.LookPath("valgrind")
	if err != nil {
		return nil, fmt.Errorf("--vg: %w", err)
	}
	leakCheck := "--leak-check=no"
	if v.CheckLeaks {
		leakCheck = "--leak-check=full"
	}
	command := []string{
		valgrind, "-q", "--run-libc-freeres=no", "--tool=memcheck", "--trace-children=yes", "--error-exitcode=123",
		leakCheck,
	}
	return slices.Concat(command, v.Args, []string{program}), nil
}

// externalShell returns the command for the scripts of ShTest(execute_external=True), if any test needs it.
func externalShell(tests []suite.Test, path []string, valgrind Valgrind) ([]string, error) {
	if !slices.ContainsFunc(tests, func(t suite.Test) bool { return t.Dir.FormatSettings.External }) {
		return nil, nil
	}
	dirs := append(slices.Clone(path), os.Getenv("PATH"))
	shell, found := proc.LookPath("bash", strings.Join(dirs, string(os.PathListSeparator)), "")
	switch {
	case !found && runtime.GOOS == "windows":
		return []string{"cmd", "/c"}, nil
	case !found:
		shell = "/bin/sh"
	}
	return valgrind.wrap(shell)
}
