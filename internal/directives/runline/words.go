package runline

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/shell"
)

// A Word is one argument.
type Word struct {
	Text string // without its quotes
	Raw  string // as it is written
	At   Place
}

// Whole reports whether the word is written in one piece, so that it can be edited.
// It is not if a substitution or a %if gives only some of it.
func (w Word) Whole() bool {
	text := w.At.Line.Text
	return w.At.Index <= len(text) && strings.HasPrefix(text[w.At.Index:], w.Raw)
}

// A Command is one stage of a pipeline.
type Command struct {
	Words   []Word
	Program []Word // the words from the program on, past env, not and their arguments
	Negated bool   // it is expected to fail
	Inputs  []Word // the files that < reads
	Outputs []Word // the files that >, >> and &> write
}

// Has reports whether text is one of the words.
func (c Command) Has(text string) bool {
	return slices.ContainsFunc(c.Words, func(w Word) bool { return w.Text == text })
}

// Writes returns the files that the command writes by -o or by redirection.
func (c Command) Writes() (files []string) {
	for i, word := range c.Words {
		if i > 0 && c.Words[i-1].Text == "-o" {
			files = append(files, word.Text)
		} else if strings.HasPrefix(word.Text, "-o%") {
			files = append(files, strings.TrimPrefix(word.Text, "-o"))
		}
	}
	return append(files, Texts(c.Outputs)...)
}

// Texts returns the text of each word.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
	}
	return texts
}

// envKeys are the substitutions of a SYCL suite that expand to an env prefix, or to nothing.
var envKeys = []string{"%{l0_leak_check}", "%{run}", "%{run-aux}", "%{run-unfiltered-devices}"}

// commandsOf returns the commands of a text without %if.
func commandsOf(t Text) []Command {
	// An error is no finding here: the text still has substitutions, and may be fine once they are expanded.
	parsed, _ := shell.Split(t.S)
	commands := make([]Command, len(parsed))
	for i, command := range parsed {
		commands[i] = t.command(command)
	}
	return commands
}

func (t Text) word(w shell.Word) Word {
	return Word{Text: w.Text, Raw: t.S[w.Start:w.End], At: t.Origin(w.Start)}
}

func (t Text) command(parsed shell.Command) Command {
	c := Command{Words: make([]Word, len(parsed.Words))}
	for i, w := range parsed.Words {
		c.Words[i] = t.word(w)
		if slices.Contains(envKeys, w.Text) {
			parsed.Words[i].Text = "env"
		}
	}
	prefixes, program := shell.CutPrefixes(parsed.Words)
	c.Program = c.Words[len(c.Words)-len(program):]
	c.Negated = slices.ContainsFunc(prefixes, func(p shell.Prefix) bool { return p.Kind != shell.Env })
	for _, redirect := range parsed.Redirects {
		switch {
		case strings.HasSuffix(redirect.Operator, ">"):
			c.Outputs = append(c.Outputs, t.word(redirect.Target))
		case redirect.Operator == "<":
			c.Inputs = append(c.Inputs, t.word(redirect.Target))
		}
	}
	return c
}
