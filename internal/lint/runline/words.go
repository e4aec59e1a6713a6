package runline

import (
	"slices"
	"strings"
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
	Inputs  []Word // the files that < reads
	Outputs []Word // the files that > and its kin write
}

var wrappers = []string{"env", "not", "--crash", "!", "%{l0_leak_check}", "%{run}", "%{run-aux}", "%{run-unfiltered-devices}"}

// Program returns the words from the program on, past env, not and their arguments.
func (c Command) Program() []Word {
	words := c.Words
	for len(words) > 0 {
		switch text := words[0].Text; {
		case text == "-u" && len(words) > 1:
			words = words[2:]
		case slices.Contains(wrappers, text) || strings.Contains(text, "="):
			words = words[1:]
		default:
			return words
		}
	}
	return nil
}

// Negated reports whether the command is expected to fail.
func (c Command) Negated() bool {
	before := Command{Words: c.Words[:len(c.Words)-len(c.Program())]}
	return before.Has("not") || before.Has("!")
}

// Has reports whether text is one of the words.
func (c Command) Has(text string) bool {
	return slices.ContainsFunc(c.Words, func(w Word) bool { return w.Text == text })
}

const operators = ";&|<>"

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// split cuts a line without %if into commands. It takes any text: what the shell would refuse is not its concern.
func split(t Text) (commands []Command) {
	var command Command
	var redirection string
	for i := 0; i < len(t.S); {
		start := i
		switch c := t.S[i]; {
		case isBlank(c):
			i++
		case strings.IndexByte(operators, c) >= 0:
			i = len(t.S) - len(strings.TrimLeft(t.S[i:], operators))
			if operator := t.S[start:i]; strings.ContainsAny(operator, "<>") {
				redirection = operator
			} else {
				commands, command = append(commands, command), Command{}
			}
		default:
			word := Word{At: t.Origin(start)}
			word.Text, i = readWord(t.S, start)
			word.Raw = t.S[start:i]
			if isDescriptor := (word.Raw == "1" || word.Raw == "2") && strings.HasPrefix(t.S[i:], ">"); !isDescriptor {
				command.add(word, redirection)
			}
			redirection = ""
		}
	}
	return slices.DeleteFunc(append(commands, command), func(c Command) bool { return len(c.Words) == 0 })
}

func (c *Command) add(word Word, redirection string) {
	switch {
	case redirection == "":
		c.Words = append(c.Words, word)
	case strings.HasSuffix(redirection, ">"):
		c.Outputs = append(c.Outputs, word)
	case strings.HasSuffix(redirection, "<"):
		c.Inputs = append(c.Inputs, word)
	}
}

func readWord(text string, i int) (word string, end int) {
	var out []byte
	var quote byte
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (isBlank(c) || strings.IndexByte(operators, c) >= 0):
			return string(out), i
		case c == '\\' && i+1 < len(text) && (quote == 0 || quote == '"' && (text[i+1] == '"' || text[i+1] == '\\')):
			i++
			out = append(out, text[i])
		default:
			out = append(out, c)
		}
	}
	return string(out), i
}
