package shell

import (
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
)

// An envArgument is the meaning of one argument of env or export.
type envArgument int

const (
	unsetOption envArgument = iota // -u
	clearOption                    // -i
	unsetName                      // the name after -u
	assignment                     // NAME=VALUE
)

// readEnvArguments returns the meaning of each word up to the first that is no argument of env.
func readEnvArguments(words []Word) (meanings []envArgument) {
	awaitsName := false
	for _, w := range words {
		switch {
		case w.Text == "-u":
			awaitsName = true
			meanings = append(meanings, unsetOption)
		case w.Text == "-i":
			meanings = append(meanings, clearOption)
		case awaitsName:
			awaitsName = false
			meanings = append(meanings, unsetName)
		case strings.Contains(w.Text, "="):
			meanings = append(meanings, assignment)
		default:
			return meanings
		}
	}
	return meanings
}

// checkEnvArguments refuses an unsupported option, including one like --unset=NAME that reads as a variable.
func checkEnvArguments(builtin string, words []Word) error {
	meanings := readEnvArguments(words)
	for i, word := range words {
		if i < len(meanings) && meanings[i] != assignment {
			continue
		}
		if err := refuseOption(builtin, word.Text); err != nil {
			return err
		}
	}
	return nil
}

// applyEnvArguments returns a NAME=VALUE list as the arguments of env or export change it.
// The given list is not modified.
func applyEnvArguments(env []string, words []Word) []string {
	for i, meaning := range readEnvArguments(words) {
		switch meaning {
		case unsetOption:
		case clearOption:
			env = nil
		case unsetName:
			env = environ.Without(env, words[i].Text)
		case assignment:
			env = environ.With(env, words[i].Text)
		}
	}
	return env
}
