package shell

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
)

// traceTail exceeds pipelineLogSize, so clipping the trace keeps all of the last pipeline, the one that failed.
const (
	traceHead         = 256 << 10
	traceTail         = 768 << 10
	pipelineLogSize   = 640 << 10
	backgroundLogSize = 32 << 10
	redirectedLimit   = 1024 // characters of each redirected file
)

// A trace is the log of an attempt, in lit's format.
type trace struct {
	text       proc.ClippedBuffer
	hasTimeout bool
	background sharedLog // what processes print after their command has ended
}

type sharedLog struct {
	mu  sync.Mutex
	log proc.ClippedBuffer
}

func (l *sharedLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.log.Write(data)
}

func newTrace(hasTimeout bool) trace {
	return trace{
		text:       proc.ClippedBuffer{Head: traceHead, Tail: traceTail},
		hasTimeout: hasTimeout,
		background: sharedLog{log: proc.ClippedBuffer{Head: backgroundLogSize / 2, Tail: backgroundLogSize / 2}},
	}
}

func (t *trace) write(parts ...string) {
	for _, part := range parts {
		_, _ = t.text.Write([]byte(part))
	}
}

func (t *trace) line(label, text string) {
	if text == "" {
		t.write("# ", label, " has no command after substitutions\n")
	} else {
		t.write("# ", label, "\n", text, "\n")
	}
}

func (t *trace) note(text string) {
	for line := range strings.Lines(text) {
		t.write("# ", strings.TrimSuffix(line, "\n"), "\n")
	}
}

// command adds a command's result. Each box may take about boxSize bytes.
func (t *trace) command(st *stage, files []*target, boxSize int) {
	out := st.stdout.Excerpt(boxSize, len(boxMargin))
	errs := st.stderr.Excerpt(boxSize, len(boxMargin))
	if st.shown[0].Text == "@echo" && st.status == 0 {
		t.write(out)
		return
	}
	t.write("# executed command: ", quoteCommand(Texts(st.shown)), "\n")
	t.note(st.note)
	if st.status != 0 {
		for _, file := range files {
			t.redirected(file)
		}
	}
	t.box("command stdout", out, "")
	t.box("command stderr", errs, "")
	if isBlank(out) && isBlank(errs) && (st.status != 0 || t.hasTimeout) {
		t.write("# note: command had no output on stdout or stderr\n")
	}
	if onWindows && st.status > 255 {
		t.write(fmt.Sprintf("# error: command failed with exit status: %#x\n", st.status))
	} else if st.status != 0 {
		t.write(fmt.Sprintf("# error: command failed with exit status: %d\n", st.status))
	}
}

func (t *trace) timedOut() {
	if t.hasTimeout {
		t.write("# error: command reached timeout: True\n")
	}
}

// quoteCommand leaves a leading "!" bare, since quoted it would name a program.
func quoteCommand(args []string) string {
	bangs := 0
	for bangs < len(args) && args[bangs] == "!" {
		bangs++
	}
	return strings.Repeat("! ", bangs) + words.Join(args[bangs:])
}

// redirectedOutput lists the files that a pipeline's programs and utilities wrote to, by name.
func redirectedOutput(stages []*stage) (files []*target) {
	for _, st := range stages {
		for _, stream := range st.streams[stdout:] {
			if st.builtin == nil && stream.file != nil && !slices.Contains(files, stream.file) {
				files = append(files, stream.file)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b *target) int { return strings.Compare(a.name.Text, b.name.Text) })
	return files
}

func (t *trace) redirected(target *target) {
	if info, err := os.Stat(target.path); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(target.path)
	if err != nil {
		return
	}
	data, _ := io.ReadAll(io.LimitReader(file, 4*(redirectedLimit+1)))
	_ = file.Close()
	text := decode(string(data))
	footer := ""
	if characters := []rune(text); len(characters) > redirectedLimit && !isBlank(text) {
		text = string(characters[:redirectedLimit]) + "\n...\n"
		footer = "data was truncated"
	}
	t.box("redirected output from '"+target.name.Text+"'", text, footer)
}

const (
	boxMargin  = "# | "
	resetColor = "\x1b[0m"
)

// box frames a command's output. A colour that spans lines is switched off for the margin.
func (t *trace) box(title, text, footer string) {
	if isBlank(text) {
		return
	}
	rule := func(label string) string { return label + strings.Repeat("-", max(0, 26-len(label))) + "\n" }
	t.write("# .---", rule(title))
	var line, color string
	text = decode(text)
	for text != "" {
		line, text = cutLine(text)
		if color != "" {
			t.write(resetColor)
		}
		t.write(boxMargin, color, line, "\n")
		color = colorAfter(line, color)
	}
	if color != "" {
		t.write(resetColor)
	}
	t.write("# `---", rule(footer))
}

// maxColorSize keeps text that only starts like a colour from being repeated on every line.
const maxColorSize = 64

func colorAfter(line, before string) string {
	start := strings.LastIndex(line, "\x1b[")
	if start < 0 {
		return before
	}
	size := strings.IndexByte(line[start:], 'm') + 1
	switch color := line[start : start+size]; {
	case size == 0 || size > maxColorSize:
		return before
	case color == resetColor || color == "\x1b[m":
		return ""
	default:
		return color
	}
}

func (t *trace) finish() string {
	t.box("background output", t.background.log.Excerpt(backgroundLogSize, len(boxMargin)), "")
	t.background.log = proc.ClippedBuffer{}
	return decode(t.text.String())
}
