package testrun

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/suite"
)

// externalShell returns the command for the scripts of ShTest(execute_external=True), if any test needs it.
func externalShell(settings pyconfig.Settings, valgrindArgs []string, tests []suite.Test) ([]string, error) {
	if !slices.ContainsFunc(tests, func(t suite.Test) bool { return t.Dir.Format.External }) {
		return nil, nil
	}
	shell, found := proc.LookPath("bash", strings.Join(append(slices.Clone(settings.Path), os.Getenv("PATH")), string(os.PathListSeparator)), "")
	switch {
	case !found && runtime.GOOS == "windows":
		return []string{"cmd", "/c"}, nil
	case !found:
		shell = "/bin/sh"
	}
	if !settings.Valgrind {
		return []string{shell}, nil
	}
	valgrind, err := exec.LookPath("valgrind")
	if err != nil {
		return nil, fmt.Errorf("--vg: %w", err)
	}
	leakCheck := "--leak-check=no"
	if settings.ValgrindLeaks {
		leakCheck = "--leak-check=full"
	}
	options := []string{valgrind, "-q", "--run-libc-freeres=no", "--tool=memcheck", "--trace-children=yes", "--error-exitcode=123", leakCheck}
	return slices.Concat(options, valgrindArgs, []string{shell}), nil
}
