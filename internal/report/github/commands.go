// Package github writes output for GitHub Actions: annotations, folded logs and the step summary.
package github

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// Enabled reports whether this process is a step of a GitHub Actions job.
func Enabled() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// The Actions runner ends a line at CR too, and trims all Unicode space from its start.
var commandStart = regexp.MustCompile(`(^|[\r\n])([\t\v\f\x{85}\p{Z}]*)::`)

// Defuse puts a backslash into what the Actions runner would read as a command: "::" at
// the start of a line and "##[" anywhere. The stop-commands command would not do, because
// it does not cover stderr, which the runner reads separately. The text must start a line.
func Defuse(text string) string {
	text = strings.ReplaceAll(text, "##[", `##\[`)
	return commandStart.ReplaceAllString(text, `$1$2\::`)
}

var (
	dataEscapes     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscapes = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Fold returns whole lines of text as a collapsed section of the job's log.
func Fold(title, lines string) string {
	return "::group::" + dataEscapes.Replace(Defuse(title)) + "\n" + Defuse(lines) + "::endgroup::\n"
}

const (
	annotationsPerLevel = 10   // GitHub ignores further ones in a step
	maxAnnotationLog    = 2000 // bytes; the runner cuts a message at 4,096 characters
)

// An Annotator marks failures in their source files. The zero value is ready to use.
type Annotator struct{ errors, warnings int }

// Annotate returns the command that annotates a failure, or "". Call it while the test has its log.
func (a *Annotator) Annotate(t *report.Test) string {
	if !t.Verdict.IsFailure() {
		return ""
	}
	level, count := "error", &a.errors
	if t.Quarantined {
		level, count = "warning", &a.warnings
	}
	*count++
	if *count > annotationsPerLevel {
		return ""
	}
	properties := "title=" + propertyEscapes.Replace(fmt.Sprintf("%s: %s", t.CodeName(), t.Name()))
	if file, ok := inWorkspace(t.Test.File); ok {
		properties += ",file=" + propertyEscapes.Replace(file)
		if t.Failure != nil && t.Failure.Line > 0 {
			properties += fmt.Sprintf(",line=%d", t.Failure.Line)
		}
	}
	message := t.Name() + " " + describeFailure(t) + "\n" + report.Excerpt(t.Log, maxAnnotationLog)
	message = Defuse(strings.TrimSpace(message))
	return fmt.Sprintf("::%s %s::%s\n", level, properties, dataEscapes.Replace(message))
}

var failurePhrases = map[runner.Verdict]string{
	runner.Fail:       "failed",
	runner.Timeout:    "timed out",
	runner.XPass:      "passed, but is marked XFAIL",
	runner.Unresolved: "is unresolved",
}

// describeFailure says how and where a test failed, as in "timed out at line 3 on opencl:cpu".
func describeFailure(t *report.Test) string {
	text := failurePhrases[t.Verdict]
	if t.Failure != nil && t.Failure.Line > 0 {
		text += fmt.Sprintf(" at line %d", t.Failure.Line)
	}
	if t.Failure != nil && t.Failure.Device != "" {
		text += " on " + t.Failure.Device
	}
	if t.Quarantined {
		text += " (quarantined)"
	}
	return text
}

// inWorkspace returns the path by which GitHub knows a file. Tests' paths may have their links resolved.
func inWorkspace(file string) (string, bool) {
	workspace := os.Getenv("GITHUB_WORKSPACE")
	resolved, _ := filepath.EvalSymlinks(workspace)
	for _, root := range []string{workspace, resolved} {
		if path, err := filepath.Rel(root, file); err == nil && filepath.IsAbs(root) && filepath.IsLocal(path) {
			return filepath.ToSlash(path), true
		}
	}
	return "", false
}
