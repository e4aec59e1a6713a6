// Package diag prints notes, warnings and errors in lit's form, and counts them.
package diag

import (
	"fmt"
	"slices"
	"sync"
)

// A Level is a kind of message. A Log shows those up to a chosen one.
type Level int

// The levels, from the most severe.
const (
	Fatal Level = iota
	Error
	Warning
	Note
	Debug
)

// Names holds the name of each level.
var Names = []string{"fatal", "error", "warning", "note", "debug"}

// A Log is safe for concurrent use.
type Log struct {
	program string
	level   Level

	mu     sync.Mutex
	write  func(line string)
	counts [Debug + 1]int
	seen   map[string]bool
	// warnings holds the first warnings, shown or not.
	warnings []string
}

// New returns a log that hands each message up to level to write, without a final newline.
func New(program string, level Level, write func(line string)) *Log {
	return &Log{program: program, level: level, write: write, seen: map[string]bool{}}
}

// Discard returns a log that only counts.
func Discard() *Log { return New("", Fatal, func(string) {}) }

// Filtered returns an empty log like l, which writes only the lines that keep accepts.
func (l *Log) Filtered(keep func(line string) bool) *Log {
	write := l.write
	return New(l.program, l.level, func(line string) {
		if keep(line) {
			write(line)
		}
	})
}

// Redirect sends later messages to write, and returns where they went before.
func (l *Log) Redirect(write func(line string)) (before func(line string)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before = l.write
	l.write = write
	return before
}

// Report logs a message. Its origin is "file:line", or empty.
func (l *Log) Report(level Level, origin, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[level]++
	if origin != "" {
		origin += ": "
	}
	if level == Warning && len(l.warnings) < maxKeptWarnings {
		l.warnings = append(l.warnings, fmt.Sprintf("%s%.2000s", origin, text))
	}
	if level > l.level {
		return
	}
	l.write(fmt.Sprintf("%s: %s%s: %s", l.program, origin, Names[level], text))
}

// Debugf logs a message for --debug.
func (l *Log) Debugf(format string, args ...any) { l.Report(Debug, "", fmt.Sprintf(format, args...)) }

// Notef logs a note.
func (l *Log) Notef(format string, args ...any) { l.Report(Note, "", fmt.Sprintf(format, args...)) }

// Warnf logs a warning.
func (l *Log) Warnf(format string, args ...any) { l.Report(Warning, "", fmt.Sprintf(format, args...)) }

// First reports whether this is the first call with that key. Callers use it to warn only once.
func (l *Log) First(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := !l.seen[key]
	l.seen[key] = true
	return first
}

// Count returns the number of messages of a level, shown or not.
func (l *Log) Count(level Level) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[level]
}

const maxKeptWarnings = 200

// Warnings returns the warnings so far, shown or not. Of very many, it gives the first ones and a count of the rest.
func (l *Log) Warnings() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	warnings := slices.Clone(l.warnings)
	if more := l.counts[Warning] - len(warnings); more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more warning(s)", more))
	}
	return warnings
}

// Shown returns the least severe level that is printed.
func (l *Log) Shown() Level { return l.level }
