package directives

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

// RunIf is the keyword of a SYCL suite's conditional command. A parser collects it if it is among the extra ones.
const RunIf = "RUN-IF:"

// A RunIfLine is `RUN-IF: CONDITION, COMMAND` in the form of the %if that it stands for.
type RunIfLine struct {
	Before, Command, After string
	CommandStart           int // the offset of Command in the directive's text
}

// String returns the text of the RUN line that does the same.
func (l RunIfLine) String() string { return l.Before + l.Command + l.After }

var startsWithKey = regexp.MustCompile(`^%\{[-\w:]+\}`)

// ParseRunIf reads the text after RUN-IF:. The command may stand between %{ and %}.
func ParseRunIf(text string) (RunIfLine, error) {
	condition, rest, _ := strings.Cut(text, ",")
	condition = strings.TrimSpace(condition)
	command := strings.TrimSpace(rest)
	if condition == "" || command == "" {
		return RunIfLine{}, errors.New("needs a condition, a comma and a command")
	}
	start := len(text) - len(strings.TrimLeftFunc(rest, unicode.IsSpace))
	if strings.HasPrefix(command, "%{") && strings.HasSuffix(command, "%}") && !startsWithKey.MatchString(command) {
		command = command[len("%{") : len(command)-len("%}")]
		start += len("%{")
	}
	return RunIfLine{Before: "%if " + condition + " %{ ", Command: command, After: " %}", CommandStart: start}, nil
}
