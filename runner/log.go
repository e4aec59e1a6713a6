package runner

import (
	"fmt"
	"strings"
)

// attemptOutput is what goes into the log of one attempt.
type attemptOutput struct {
	status         int // of the last command
	stdout, stderr string
	notes          []string // the runner's own lines, which end the log
}

func (o *attemptOutput) addNote(line string) { o.notes = append(o.notes, line) }

// formatLog returns an attempt's log in lit's format.
func formatLog(plan *Plan, verdict Verdict, output attemptOutput) string {
	var log strings.Builder
	if plan.Interpreter != Executable {
		fmt.Fprintf(&log, "Exit Code: %d\n", output.status)
	}
	if verdict == Timeout {
		fmt.Fprintf(&log, "Timeout: Reached timeout of %v seconds\n", plan.Timeout.Seconds())
	}
	switch {
	case plan.Interpreter != Executable:
		log.WriteString("\n")
		writeSection(&log, "stdout", output.stdout)
		writeSection(&log, "stderr", output.stderr)
	case verdict != Pass:
		log.WriteString(output.stdout + output.stderr)
	}
	for _, note := range output.notes {
		log.WriteString(note + "\n")
	}
	return log.String()
}

func writeSection(log *strings.Builder, stream, text string) {
	if text != "" {
		fmt.Fprintf(log, "Command Output (%s):\n--\n%s\n--\n", stream, text)
	}
}

// maxKeptLogs limits, in bytes, the logs of a test's earlier attempts.
const maxKeptLogs = 4 << 20

// earlierLogs collects the logs of the attempts before a test's last one.
type earlierLogs struct{ text strings.Builder }

// addUncounted keeps the log of an attempt during which the device failed.
func (e *earlierLogs) addUncounted(log string) {
	fmt.Fprintf(&e.text, "An attempt that does not count, because its device failed:\n%s\n", log)
}

// addFailed keeps the log of a failed attempt, up to maxKeptLogs.
func (e *earlierLogs) addFailed(number int, log string) {
	if e.text.Len() >= maxKeptLogs {
		return
	}
	fmt.Fprintf(&e.text, "Attempt %d:\n%s\n", number, log)
	if e.text.Len() >= maxKeptLogs {
		e.text.WriteString("[the logs of further attempts are cut, but for the last]\n")
	}
}

// withLast returns the test's whole log.
func (e *earlierLogs) withLast(number int, log string) string {
	if e.text.Len() == 0 {
		return log
	}
	return fmt.Sprintf("%sAttempt %d:\n%s", e.text.String(), number, log)
}
