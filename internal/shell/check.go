package shell

import (
	"errors"
	"slices"
)

var errBackground = errors.New(`the internal shell has no "&"; for a background process use sh -c 'COMMAND &'`)

// Check returns a [*SyntaxError] for a line that the shell refuses whatever files and programs exist:
// one that [Parse] rejects, or that has "&", an unsupported redirection, or a builtin where none may be.
func Check(text string) error {
	line, err := Parse(text)
	if err != nil {
		return err
	}
	if err := line.checkForeground(); err != nil {
		return err
	}
	for _, p := range line.pipelines {
		for _, c := range p {
			if err := checkCommand(c, len(p) == 1); err != nil {
				return &SyntaxError{c.Words[0].Start, err}
			}
		}
	}
	return nil
}

func (l *Line) checkForeground() error {
	if i := slices.IndexFunc(l.pipelines, func(p pipeline) bool { return p[0].After == "&" }); i >= 0 {
		return &SyntaxError{l.pipelines[i][0].Words[0].Start, errBackground}
	}
	return nil
}

// checkCommand takes those steps of [Shell.setUp] that need no file.
func checkCommand(c Command, alone bool) error {
	var st stage
	if err := st.applyPrefixes(c.Words); err != nil {
		return err
	}
	if err := st.findBuiltin(alone); err != nil {
		return err
	}
	switch {
	case st.builtin == nil:
		_, err := planStreams(c.Redirects)
		return err
	case st.name() == "echo" || st.name() == "@echo":
		return checkEchoRedirects(st.name(), c.Redirects)
	}
	return nil // the other builtins ignore redirections
}
