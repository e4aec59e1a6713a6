// Package substitutions expands RUN lines as lit does: an ordered table of keys and values,
// %if, DEFINE and REDEFINE, and recursion.
package substitutions

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/pyregex"
)

// An Entry replaces every match of Key, a Python regular expression, with Value.
type Entry struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Captures makes \1 and \g<name> in Value stand for the groups of Key.
	Captures bool `json:"captures,omitempty"`

	lazy    func() string // if set, computes the value, which is costly and rarely used
	matcher *matcher      // set in a table's own copy once it has been applied
}

// Tool returns the entry that turns a program's bare name into command,
// except where the name is part of a path, an option or a longer name.
func Tool(name, command string) Entry {
	return Entry{Key: `(?<![-.^/\\<])\b` + pyregex.Escape(name) + `\b(?![-.])`, Value: command}
}

// A Table holds the substitutions of one test. It is not safe for concurrent use.
type Table struct {
	// RecursionLimit, if set, repeats expansion until a line stops changing, at most that many times.
	RecursionLimit *int
	// OnCondition, if set, is told of every %if condition that is evaluated.
	OnCondition func(*features.Expr)
	// Decide, if set, gives the value of every %if condition in place of the available features.
	Decide func(*features.Expr) bool
	// OnUnknown, if set, is told of every %{name} that is left in an expanded line.
	OnUnknown func(key string)

	entries  []Entry
	produced int // bytes of expanded lines so far
}

// NewTable returns a table of the given entries. Earlier entries are applied first.
func NewTable(entries ...[]Entry) *Table { return &Table{entries: slices.Concat(entries...)} }

// Keys returns the keys in the order in which they are applied.
func (t *Table) Keys() []string {
	keys := make([]string, len(t.entries))
	for i, entry := range t.entries {
		keys[i] = entry.Key
	}
	return keys
}

// Define adds a substitution in front of all others, as DEFINE: does.
func (t *Table) Define(name, value string) error {
	if at := t.containing(name); len(at) > 0 {
		pattern := t.entries[at[0]].Key
		return fmt.Errorf("%s is already defined by the pattern %q; use REDEFINE: to change it", name, pattern)
	}
	t.entries = slices.Insert(t.entries, 0, Entry{Key: name, Value: value})
	return nil
}

// Redefine changes a value and keeps its position, as REDEFINE: does.
func (t *Table) Redefine(name, value string) error {
	switch at := t.containing(name); {
	case len(at) == 0:
		return fmt.Errorf("%s is not defined yet; use DEFINE: for a new substitution", name)
	case len(at) > 1:
		first, second := t.entries[at[0]].Key, t.entries[at[1]].Key
		return fmt.Errorf("%s is ambiguous: both %q and %q contain it", name, first, second)
	case t.entries[at[0]].Key != name:
		return fmt.Errorf("%s is only a part of the pattern %q", name, t.entries[at[0]].Key)
	default:
		t.entries[at[0]] = Entry{Key: name, Value: value}
		return nil
	}
}

func (t *Table) containing(name string) (positions []int) {
	for i, entry := range t.entries {
		if strings.Contains(entry.Key, name) {
			positions = append(positions, i)
		}
	}
	return positions
}

// A matcher is a compiled key.
type matcher struct {
	needle  string // text that every match contains; the whole match if pattern is nil
	pattern *pyregex.Pattern
}

var matchers sync.Map // key to *matcher

func compileKey(entry *Entry) (*matcher, error) {
	if known, ok := matchers.Load(entry.Key); ok && (!entry.Captures || known.(*matcher).pattern != nil) {
		return known.(*matcher), nil
	}
	if text, ok := pyregex.Literal(entry.Key); ok && !entry.Captures {
		m := &matcher{needle: text}
		matchers.Store(entry.Key, m)
		return m, nil
	}
	pattern, err := pyregex.Compile(entry.Key)
	if err != nil {
		return nil, fmt.Errorf("a substitution's key is an %w", err)
	}
	m := &matcher{pyregex.RequiredWord(entry.Key), pattern}
	matchers.Store(entry.Key, m)
	return m, nil
}

func (e *Entry) apply(line string) (_ string, err error) {
	if e.matcher == nil {
		if e.matcher, err = compileKey(e); err != nil {
			return line, err
		}
	}
	m := e.matcher
	if !strings.Contains(line, m.needle) {
		return line, nil
	}
	value := e.Value
	if e.lazy != nil {
		value = e.lazy()
	}
	if m.pattern != nil {
		line, err = m.pattern.Replace(line, value, e.Captures, maxLine)
		return hidePercents(line), err
	}
	if len(line)+strings.Count(line, m.needle)*(len(value)-len(m.needle)) > maxLine {
		return "", pyregex.ErrTooLong
	}
	return hidePercents(strings.ReplaceAll(line, m.needle, value)), nil
}
