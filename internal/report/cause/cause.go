// Package cause works out why a test failed, in a form that is equal for failures with the same reason.
// It reads logs in lit's format, so it serves lit's reports as well as ours.
package cause

import (
	"cmp"
	"path"
	"strings"

	"github.com/e2elit/e2elit/runner"
)

// A Kind says what sort of evidence a cause rests on.
type Kind string

// The kinds.
const (
	CompileError   Kind = "compile-error"
	CompilerCrash  Kind = "compiler-crash"
	NotBuilt       Kind = "not-built"
	MissingProgram Kind = "missing-program"
	FailedCheck    Kind = "check"
	RuntimeError   Kind = "runtime-error"
	Exception      Kind = "exception"
	Assertion      Kind = "assertion"
	Sanitizer      Kind = "sanitizer"
	Signal         Kind = "signal"
	Timeout        Kind = "timeout"
	UnexpectedPass Kind = "unexpected-pass"
	Unresolved     Kind = "unresolved"
	ExitStatus     Kind = "exit-status"
)

// A Cause is why a test failed. Its JSON form is part of the report format.
type Cause struct {
	Phase runner.Phase `json:"phase"`
	Kind  Kind         `json:"kind"`
	// Signature has no paths, addresses or numbers.
	Signature string `json:"signature"`
	// Message is the line of the log that the signature was made from, if there is one.
	Message string `json:"message,omitempty"`
}

// Key is equal for failures that belong in one group. The phase is only a guess in lit's reports, so it
// counts only where the signature says nothing else.
func (c *Cause) Key() string {
	if c.Kind == Timeout {
		return c.Signature + " in " + string(c.Phase)
	}
	return c.Signature
}

// Of returns the cause of a failure whose log is in result.Log. If the build left nothing usable to run,
// unbuilt says how, as in "build failed".
func Of(result *runner.Result, unbuilt string) *Cause {
	c := find(result, unbuilt)
	failure := cmp.Or(result.Failure, &runner.Failure{})
	compiles := c.Kind == CompileError || c.Kind == CompilerCrash
	c.Phase = runner.PhaseRun
	if failure.Phase == runner.PhaseBuild || c.Kind == NotBuilt || compiles && failure.Device == "" {
		c.Phase = runner.PhaseBuild
	}
	c.Signature = shorten(cmp.Or(c.Signature, string(c.Kind)), maxSignature) // generalizing may leave nothing
	c.Message = shorten(strings.TrimSpace(c.Message), maxMessage)
	return c
}

func find(result *runner.Result, unbuilt string) *Cause {
	r := reader{testFile: path.Base(cmp.Or(strings.ReplaceAll(result.Test.File, `\`, "/"), result.Test.Path))}
	switch {
	case result.Verdict == runner.XPass:
		return &Cause{Kind: UnexpectedPass, Signature: "passed, although XFAIL expects a failure"}
	case result.Verdict == runner.Timeout:
		return &Cause{Kind: Timeout, Signature: "timeout"}
	case result.Verdict == runner.Unresolved:
		return r.ofUnresolved(result.Log)
	case unbuilt != "":
		return &Cause{Kind: NotBuilt, Signature: unbuilt}
	}
	return r.ofCommands(failingCommands(result.Log))
}

// A reader finds causes in the logs of one test.
type reader struct {
	testFile   string // without its folder
	hasFaulted bool   // the program crashed, and not by calling abort
}

// ofUnresolved takes the first line or, of Python's traceback and the runner's notes, the last.
func (r reader) ofUnresolved(log string) *Cause {
	lines := nonBlankLines(log)
	if len(lines) == 0 {
		return &Cause{Kind: Unresolved, Signature: "unresolved"}
	}
	line := lines[0]
	if strings.HasPrefix(line, exitCodeLabel) || strings.Contains(log, "Traceback (most recent call last)") {
		line = lines[len(lines)-1]
	}
	return &Cause{Kind: Unresolved, Signature: r.generalize(withoutPlace(line)), Message: line}
}

// ofCommands blames the first command that failed. A FileCheck that fails after it is only a consequence,
// but may be the one place where that command's output can be read.
func (r reader) ofCommands(commands []command) *Cause {
	first := commands[0]
	if c := r.failedCheck(first.output); c != nil {
		return c
	}
	output := first.output
	var check *Cause
	for _, later := range commands[1:] {
		output = append(output, checkedInput(later.output)...)
		check = cmp.Or(check, r.failedCheck(later.output))
	}
	crash := first.crash()
	r.hasFaulted = crash != "" && !strings.Contains(strings.ToLower(crash), "abort")
	for _, rule := range rules {
		if c := rule(r, output); c != nil {
			return c
		}
	}
	if crash != "" {
		return r.ofCrash(crash, output)
	}
	if check != nil && len(output) > 0 && firstComplaint(output) == "" {
		return check
	}
	return r.ofExitStatus(first, output)
}
