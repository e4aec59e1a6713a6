//go:build unix

package shell

import (
	"fmt"
	"strings"
	"testing"
)

// misuses maps a command that checks nothing to a piece of its message.
var misuses = map[string]string{
	"diff -q f f":         "option -q not recognized",
	"diff --brief f f":    "option --brief not recognized",
	"diff f f -U":         "option -U requires argument",
	"diff -U x f f":       "invalid '-U' argument: x",
	"diff -I '(' f f":     "invalid '-I' argument",
	"diff f":              "missing or extra operand",
	"diff f f f":          "missing or extra operand",
	"diff -r - d":         "cannot recursively compare",
	"diff - -":            "with itself",
	"diff d d":            "'d' is a directory",
	"diff -r f f":         "'f' is not a directory",
	"cat -n f 2> e":       "option -n not recognized",
	"cat f -":             "write /dev/stdin",
	"env -C d false":      "'env':  option -C not recognized",
	"env --unset=A false": "option --unset=A not recognized",
	"not --help false":    "'not':  option --help not recognized",
	"false 1> f":          "Unsupported redirect",
}

// The builtins of these may not be in a pipeline or under env, which is a usage error too.
var builtinMisuses = []string{
	"rm -v f", "rm", "mkdir -m 700 e", "cd", "cd -", "cd -P d", "pushd", "popd", "@echo a 2> e",
	"export A=1 B=2", "export -p", "umask 9", "umask", "ulimit -c 0", "ulimit -n x",
}

var waysToCatchAFailure = []string{
	"%s", "not %s", "not not %s", "not --crash %s", "not not --crash %s", "! %s", "env A=1 not %s",
	"not env A=1 %s", "%s || true", "%s ; true", "%s && false || true",
	"not %s | cat", "%s | cat", "echo a | not %s", "echo a | %s | cat",
}

func TestNothingCatchesAUsageError(t *testing.T) {
	check := func(command, message string) {
		for _, way := range waysToCatchAFailure {
			for _, pipefail := range []bool{true, false} {
				options := inDir(tempDir(t))
				options.Pipefail = pipefail
				line := fmt.Sprintf(way, command)
				r := runScript(t.Context(), options, "mkdir d\necho a > f\n"+line)
				if r.status != statusHardError || !r.usageError || !strings.Contains(r.trace, message) {
					t.Errorf("%s (pipefail %v): want a usage error and %q, got %+v", line, pipefail, message, r)
				}
			}
		}
	}
	for command, message := range misuses {
		check(command, message)
	}
	for _, command := range builtinMisuses {
		check(command, "")
	}
}

func TestOtherFailuresAreNoUsageErrors(t *testing.T) {
	for _, script := range []string{
		"echo a > a\necho b > b\ndiff a b", "diff absent other", "diff -r . absent", "cat absent", "rm absent",
		"mkdir absent/d", "absent", "true %{readfile:absent}", "mkdir ./-d\ncd -d\nfalse",
	} {
		if r := run(t, script); r.verdict() != "FAIL" || r.usageError {
			t.Errorf("%s: %+v", script, r)
		}
	}
}

func TestAProgramThatCannotStartIsNotCaught(t *testing.T) {
	const setUp = "touch plain\necho '#!/absent' > script\nchmod +x script\nulimit -n 100\n"
	for _, program := range []string{"absent", "./plain", "./script"} {
		for _, way := range waysToCatchAFailure {
			options := inDir(tempDir(t))
			options.Pipefail = false
			line := fmt.Sprintf(way, program)
			if r := runScript(t.Context(), options, setUp+line); r.status != statusHardError {
				t.Errorf("%s: %+v", line, r)
			}
		}
	}
}
