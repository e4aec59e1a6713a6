package shell

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// copyOutput gives Options.Output what a pipeline printed and, if it failed, the files that it redirected to.
func (s *Shell) copyOutput(stages []*stage, redirected []*target, status int) {
	out := s.options.Output
	if out == nil {
		return
	}
	for _, st := range stages {
		writeLines(out, st.stdout.String())
		writeLines(out, st.stderr.String())
	}
	if status == 0 {
		return
	}
	for _, target := range redirected {
		writeLines(out, endOfFile(target.path))
	}
}

// endOfFile returns up to pipelineLogSize bytes of a regular file, or "" if it cannot be read.
func endOfFile(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-pipelineLogSize), pipelineLogSize))
	return string(data)
}

// writeLines ends text with a newline, so that the output of two programs does not run together.
func writeLines(out io.Writer, text string) {
	if text != "" {
		_, _ = io.WriteString(out, strings.TrimSuffix(decode(text), "\n")+"\n")
	}
}

// tracedCommand matches a line of "set -x".
var tracedCommand = regexp.MustCompile(`^\++ `)

// withoutEchoes removes from an external shell's output the lines that repeat the commands of its script.
func withoutEchoes(output string, script []ScriptLine) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		text := strings.TrimRight(line, " \r\n")
		echoes := func(l ScriptLine) bool { // as posixLine announces it, or after the prompt of cmd
			return strings.HasSuffix(text, "# "+l.Label) || strings.HasSuffix(text, ">"+strings.TrimSpace(l.Command))
		}
		if !tracedCommand.MatchString(line) && !slices.ContainsFunc(script, echoes) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// copyStreams gives Options.Output what a script, or a test that is a program, printed.
func (o Options) copyStreams(script []ScriptLine, streams ...string) {
	if o.Output == nil {
		return
	}
	for _, text := range streams {
		if script != nil {
			text = withoutEchoes(text, script)
		}
		writeLines(o.Output, text)
	}
}
