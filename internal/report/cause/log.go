package cause

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/proc"
)

// The parts of lit's log.
const (
	exitCodeLabel = "Exit Code: "
	sectionLabel  = "Command Output ("
	runLabel      = "RUN: at line "
	commandLabel  = "# executed command: "
	outputMargin  = "# | "
	statusLabel   = "# error: command failed with exit status: "
)

// maxLine keeps the time for one line short. Nothing that names a cause comes later in a line.
const maxLine = 4000

// A command is one that failed, with what it printed.
type command struct {
	text   string // empty if the log does not say
	status int64
	output []string
}

// crash names what killed the command, or returns "".
func (c command) crash() string {
	return cmp.Or(proc.DescribeCrash(c.status), proc.DescribeShellCrash(c.status))
}

// Split cuts a log into the RUN line that ended the test, with its output, and the text around it.
// All of the log is the failing part if it names no such line.
func Split(log string) (before, failing, after string) {
	start := lastLineWith(log, "# "+runLabel)
	if start < 0 {
		return "", log, ""
	}
	failing = log[start:]
	if end := lastLineWith(failing, "--\n"); end > 0 {
		return log[:start], failing[:end], failing[end:]
	}
	return log[:start], failing, ""
}

// lastLineWith returns where the last line that has the prefix begins, or -1.
func lastLineWith(text, prefix string) int {
	if at := strings.LastIndex(text, "\n"+prefix); at >= 0 {
		return at + 1
	}
	if strings.HasPrefix(text, prefix) {
		return 0
	}
	return -1
}

// failingCommands returns those of the last RUN line of the last attempt. There is at least one.
func failingCommands(log string) []command {
	log = log[max(lastLineWith(log, exitCodeLabel), 0):]
	_, failing, _ := Split(log)
	var commands []command
	for _, line := range nonBlankLines(failing) {
		if text, found := strings.CutPrefix(line, commandLabel); found {
			commands = append(commands, command{text: text})
		}
		if len(commands) == 0 {
			continue
		}
		last := &commands[len(commands)-1]
		if text, found := strings.CutPrefix(line, outputMargin); found {
			last.output = append(last.output, text)
		} else if text, found := strings.CutPrefix(line, statusLabel); found {
			last.status, _ = strconv.ParseInt(text, 0, 64)
		}
	}
	if commands = slices.DeleteFunc(commands, func(c command) bool { return c.status == 0 }); len(commands) > 0 {
		return commands
	}
	return []command{wholeScript(log)}
}

// wholeScript reads the log of an external shell, or of a test that is one program.
func wholeScript(log string) (c command) {
	sectionStart := 0
	for _, line := range nonBlankLines(log) {
		status, isStatus := strings.CutPrefix(line, exitCodeLabel)
		switch {
		case isStatus:
			c.status, _ = strconv.ParseInt(status, 0, 64)
		case strings.HasPrefix(line, sectionLabel):
			sectionStart = len(c.output)
		case strings.Contains(line, runLabel): // what came before is the output of lines that passed
			c.output = c.output[:sectionStart]
		case line != "--" && !strings.HasPrefix(line, "+ ") && !strings.HasPrefix(line, "Failed on device: "):
			c.output = append(c.output, line)
		}
	}
	return c
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

func nonBlankLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = line[:min(len(line), maxLine)]
		if strings.Contains(line, "\x1b") {
			line = colourCode.ReplaceAllString(line, "")
		}
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

var dumpedLine = regexp.MustCompile(`^ +\d+: (.*)`)

// checkedInput returns the lines that FileCheck quotes from its input.
func checkedInput(output []string) (input []string) {
	for _, line := range output[slices.Index(output, "<<<<<<")+1:] {
		if match := dumpedLine.FindStringSubmatch(line); match != nil {
			input = append(input, match[1])
		}
	}
	return input
}
