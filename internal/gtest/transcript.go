package gtest

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/runner"
)

// The limits on what is kept of a program's output, in bytes.
const (
	maxOutput      = 1 << 20
	maxCaseOutput  = 64 << 10
	maxCasesOutput = 4 << 20 // past this, each further case keeps minCaseOutput
	minCaseOutput  = 1 << 10
	maxLine        = 64 << 10
)

// A transcript follows a program's progress in what it prints. Without a report, nothing else tells what happened.
type transcript struct {
	all     proc.ClippedBuffer
	suite   string // the last that began
	cases   []*printedCase
	running *printedCase // the last of cases, unless that has ended
	// failedOutside says that a set-up, a tear-down or a sanitizer reported a failure while no case was running.
	failedOutside bool
	steps         int // how many it printed of the global environment's set-up and tear-down

	line       []byte // has no end yet
	caseOutput proc.ClippedBuffer
	keptBytes  int
}

type printedCase struct {
	name    string
	verdict runner.Verdict // "" if it has not ended
	output  string         // kept unless it passed
	start   time.Time
	elapsed time.Duration
}

func newTranscript() *transcript {
	return &transcript{all: proc.ClippedBuffer{Head: maxOutput / 2, Tail: maxOutput / 2}}
}

// Write never fails.
func (t *transcript) Write(data []byte) (int, error) {
	_, _ = t.all.Write(data)
	for piece := range bytes.Lines(data) {
		t.line = append(t.line, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			t.readLine(t.line)
			t.line = t.line[:0]
		} else if excess := len(t.line) - maxLine; excess > maxLine { // a marker may follow at the line's end
			_, _ = t.caseOutput.Write(t.line[:excess])
			t.line = append(t.line[:0], t.line[excess:]...)
		}
	}
	return len(data), nil
}

// A marker need not begin its line, because the output before it may lack a line end. It may be in colour.
var (
	marker = regexp.MustCompile(
		`(?:\x1b\[[0-9;]*m)?\[( RUN      |       OK |  FAILED  |  SKIPPED |----------)\] (?:\x1b\[m)?([^\r\n]*)`)
	suiteHeading = regexp.MustCompile(`^\d+ tests? from (\S+?)(?:, where .*)?$`)
	failureLine  = regexp.MustCompile(`(?:: Failure\r?\n$|\(\d+\): error: |ERROR: \w+Sanitizer)`)
	verdicts     = map[string]runner.Verdict{"OK": runner.Pass, "FAILED": runner.Fail, "SKIPPED": runner.Skipped}
)

func (t *transcript) readLine(line []byte) {
	var at []int
	if bytes.Contains(line, []byte("] ")) { // far quicker than the pattern
		at = marker.FindSubmatchIndex(line)
	}
	if at == nil {
		t.failedOutside = t.failedOutside || t.running == nil && failureLine.Match(line)
		_, _ = t.caseOutput.Write(line)
		return
	}
	kind, text := strings.TrimSpace(string(line[at[2]:at[3]])), string(line[at[4]:at[5]])
	switch {
	case t.running != nil && verdicts[kind] != "" && namesCase(text, t.running.name):
		_, _ = t.caseOutput.Write(line[:at[0]])
		t.endCase(verdicts[kind])
		t.running = nil
	case t.running != nil: // the case runs a program that has markers too
		_, _ = t.caseOutput.Write(line)
	case kind == "RUN":
		t.running = &printedCase{name: text, start: time.Now()}
		t.cases = append(t.cases, t.running)
		t.caseOutput = proc.ClippedBuffer{Head: maxCaseOutput / 2, Tail: maxCaseOutput / 2}
	case strings.HasPrefix(text, "Global test environment"):
		t.steps++
	default:
		if heading := suiteHeading.FindStringSubmatch(text); heading != nil {
			t.suite = heading[1]
		}
	}
}

// namesCase allows for what follows the name at the end of a case: its parameter, and its time.
func namesCase(text, name string) bool {
	rest, found := strings.CutPrefix(text, name)
	return found && (rest == "" || rest[0] == ' ' || rest[0] == ',')
}

func (t *transcript) endCase(verdict runner.Verdict) {
	t.running.verdict = verdict
	t.running.elapsed = time.Since(t.running.start)
	if verdict == runner.Pass {
		return
	}
	limit := maxCaseOutput
	if t.keptBytes > maxCasesOutput {
		limit = minCaseOutput
	}
	t.running.output = t.caseOutput.Excerpt(limit, 0)
	t.keptBytes += len(t.running.output)
}

// close must be called when the program has ended.
func (t *transcript) close() {
	t.readLine(t.line)
	if t.running != nil {
		t.endCase("")
	}
}

// ranNoCase reports whether the program went from its global set-up straight to the tear-down.
func (t *transcript) ranNoCase() bool { return t.steps >= 2 && len(t.cases) == 0 }

func (t *transcript) byName() map[string]*printedCase {
	byName := make(map[string]*printedCase, len(t.cases))
	for _, c := range t.cases {
		if earlier := byName[c.name]; earlier == nil || earlier.verdict == runner.Pass { // GTEST_REPEAT
			byName[c.name] = c
		}
	}
	return byName
}
