package workspace

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/suite"
)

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
