package cmdline

import (
	"slices"
	"strings"
)

// SplitJob reads one line on which the driver has printed a job: each word in double quotes, with a backslash
// before a quote, a backslash or a dollar. It fails on anything else, such as a job that a line break has cut in two.
func SplitJob(line string) (job []string, ok bool) {
	rest := strings.TrimSuffix(line, "\n")
	if strings.Contains(rest, "\n") {
		return nil, false
	}
	for rest = strings.TrimLeft(rest, " "); rest != ""; rest = strings.TrimLeft(rest, " ") {
		var word string
		if word, rest, ok = cutQuoted(rest); !ok || rest != "" && rest[0] != ' ' {
			return nil, false
		}
		job = append(job, word)
	}
	return job, len(job) > 0
}

func cutQuoted(text string) (word, rest string, ok bool) {
	if text[0] != '"' {
		return "", "", false
	}
	var unescaped strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return unescaped.String(), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unescaped.WriteByte(text[i])
	}
	return "", "", false
}

// Values returns what follows each of the options in a job's arguments, as the next word or joined to the option.
func Values(args []string, options ...string) (values []string) {
	for i := 0; i < len(args); i++ {
		if slices.Contains(options, args[i]) && i+1 < len(args) {
			i++
			values = append(values, args[i])
			continue
		}
		for _, option := range options {
			// Only one-letter options and those with an equals sign have a joined form.
			canJoin := len(option) == 2 || strings.HasSuffix(option, "=")
			if value, ok := strings.CutPrefix(args[i], option); ok && canJoin {
				values = append(values, value)
			}
		}
	}
	return values
}
