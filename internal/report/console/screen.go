package console

import (
	"io"
	"os"
	"strings"

	"github.com/fatih/color"
	"golang.org/x/term"

	"github.com/e2elit/e2elit/runner"
)

// A screen is what the output can show. The zero value is a file or a pipe.
type screen struct {
	width    func() int // nil unless the cursor can be moved
	coloured bool
}

func screenOf(stdout io.Writer) screen {
	file, ok := stdout.(interface{ Fd() uintptr })
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return screen{}
	}
	return screen{coloured: !color.NoColor, width: func() int {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns
		}
		return 80
	}}
}

func (s screen) paint(text string, attributes ...color.Attribute) string {
	if !s.coloured {
		return text
	}
	style := color.New(attributes...)
	style.EnableColor()
	return style.Sprint(text)
}

// verdict paints text in the verdict's colour.
func (s screen) verdict(v runner.Verdict, text string) string {
	switch {
	case v.IsFailure():
		return s.paint(text, color.FgRed, color.Bold)
	case v == runner.Pass || v == runner.XFail:
		return s.paint(text, color.FgGreen)
	default:
		return s.paint(text, color.FgYellow)
	}
}

// center pads ASCII text as Python's str.center does.
func center(text string, width int) string {
	margin := max(width-len(text), 0)
	left := margin/2 + margin&width&1
	return strings.Repeat(" ", left) + text + strings.Repeat(" ", margin-left)
}
