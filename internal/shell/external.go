package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
)

// A ScriptLine is a command for the external shell, with a label such as "RUN: at line 3".
type ScriptLine struct{ Label, Command string }

// streamLogSize is what is kept of each output stream of a script or an executable test.
const streamLogSize = 512 << 10

// RunExternal writes the lines to scriptPath and has shellCommand, such as {"bash"}, run the script.
// With {"cmd", "/c"} it is a batch file, and ".bat" is added to its name.
func RunExternal(
	ctx context.Context, options Options, shellCommand []string, scriptPath string, lines []ScriptLine,
) (stdout, stderr string, status int, err error) {
	script := posixScript(options, lines)
	if strings.TrimSuffix(strings.ToLower(filepath.Base(shellCommand[0])), ".exe") == "cmd" {
		script = batchScript(lines)
		scriptPath += ".bat"
	}
	if err := os.WriteFile(scriptPath, []byte(script), 0o666); err != nil {
		return "", "", 1, fmt.Errorf("cannot write the test's script: %w", err)
	}
	pathList, _ := environ.Lookup(options.Env, "PATH")
	path, ok := proc.LookPath(shellCommand[0], pathList, options.Dir)
	if !ok {
		return "", "", 1, fmt.Errorf("the external shell needs %s, which is not on the test's PATH", shellCommand[0])
	}
	return record(ctx, options, path, append(slices.Clone(shellCommand), scriptPath), lines)
}

// RunProgram runs a test that is itself a program.
func RunProgram(ctx context.Context, options Options, path string) (stdout, stderr string, status int, err error) {
	return record(ctx, options, path, []string{path}, nil)
}

// record runs a program and returns its output, clipped to streamLogSize. The script is nil unless it is a shell.
func record(
	ctx context.Context, options Options, path string, args []string, script []ScriptLine,
) (stdout, stderr string, status int, err error) {
	var note string
	exec := func(ctx context.Context, cmd proc.Command) (status int, err error) {
		status, note, err = options.exec(ctx, cmd)
		return status, err
	}
	cmd := proc.Command{Path: path, Args: args, Dir: options.Dir, Env: options.Env}
	output, err := proc.Record(ctx, exec, cmd, streamLogSize)
	if ctx.Err() != nil {
		output.Status = statusKilled
		err = ctx.Err()
	}
	options.copyStreams(script, output.Stdout, output.Stderr)
	if note != "" {
		output.Stderr += "# " + note + "\n"
	}
	return decode(output.Stdout), decode(output.Stderr), output.Status, err
}

// posixScript groups the lines as lit does, because the grouping decides what "exit", "&" and a syntax error do.
func posixScript(options Options, lines []ScriptLine) string {
	var script strings.Builder
	if options.Pipefail {
		script.WriteString("set -o pipefail;")
	}
	for _, entry := range options.Env {
		if strings.HasPrefix(entry, "DYLD_") { // macOS drops these on the way into a system shell
			script.WriteString("export " + words.Quote(entry) + ";")
		}
	}
	script.WriteString("set -x;")
	groups := make([]string, len(lines))
	for i, line := range lines {
		groups[i] = "{ " + posixLine(line) + "; }"
	}
	return script.String() + strings.Join(groups, " &&\n") + "\n"
}

func posixLine(line ScriptLine) string {
	announce := func(args ...string) string {
		return "{ set +x; } 2>/dev/null && echo " + words.Join(args) + " >&2 && { set -x; } 2>/dev/null"
	}
	command := strings.TrimLeftFunc(line.Command, isSpace)
	if command == "" {
		return announce(line.Label, "has no command after substitutions")
	}
	// The status of cat is lost in $(...), so each file is checked as well.
	checks := ""
	command = readFilePattern.ReplaceAllStringFunc(command, func(match string) string {
		path := words.Quote(readFilePath(match))
		checks += " && test -e " + path
		return "$(cat " + path + ")"
	})
	command += checks
	return announce(command, "#", line.Label) + " && { " + command + "; }"
}

func batchScript(lines []ScriptLine) string {
	script := "@echo on\r\n"
	for _, line := range lines {
		script += "rem " + line.Label + "\r\n" + line.Command + "\r\n@if %ERRORLEVEL% NEQ 0 EXIT %ERRORLEVEL%\r\n"
	}
	return script
}
