package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/proc"
)

// A stage is one command of a pipeline, from its preparation to its result.
type stage struct {
	command command
	shown   []word // as the trace gives it

	words     []word // without the env, not and ! in front
	env       environment
	underEnv  bool
	negations []negation // outermost first

	streams [3]stream
	args    []string

	// It is one of these three.
	builtin builtin
	utility utility
	path    string

	input, output *os.File // its ends of the pipes from and to its neighbours

	status         int
	err            error
	note           string
	stdout, stderr proc.ClippedBuffer
	drains         []*proc.Drain
}

type negation int

const (
	bang negation = iota
	not
	notCrash
)

// prepare works out what a command runs, and in which environment.
func (s *Shell) prepare(ctx context.Context, st *stage) error {
	words, err := s.expandReadFiles(ctx, st.command.words)
	if err != nil {
		return err
	}
	st.env = s.env
	for len(words) > 0 {
		switch name := words[0].text; name {
		case "env":
			st.env, words = st.env.apply(words[1:])
			st.underEnv = true
		case "not", "!":
			if words = st.negate(name, words[1:]); len(words) == 0 {
				return hardErrorf("Error: '%s' requires a subcommand", name)
			}
		default:
			st.words = append([]word{{text: expand(ctx, s.dir, words[:1])[0]}}, words[1:]...)
			return nil
		}
	}
	st.words, st.utility = []word{{text: "env"}}, printEnvironment
	return nil
}

func (st *stage) negate(name string, rest []word) []word {
	switch {
	case name == "!":
		st.negations = append(st.negations, bang)
	case len(rest) > 0 && rest[0].text == "--crash":
		st.negations = append(st.negations, notCrash)
		return rest[1:]
	default:
		st.negations = append(st.negations, not)
	}
	return rest
}

func (st *stage) name() string { return st.words[0].text }

func (st *stage) expectsCrash() bool { return slices.Contains(st.negations, notCrash) }

// negated applies the command's "not" and "!" to its status. A lone "not" does not
// excuse a crash. Longer chains do, unless "--crash" makes lit use LLVM's own tool.
func (st *stage) negated(status int) int {
	strict := len(st.negations) == 1 || st.expectsCrash()
	for _, n := range slices.Backward(st.negations) {
		passed := status != 0
		switch {
		case n == notCrash:
			passed = crashed(status)
		case n == not && strict:
			passed = status > 0
		}
		if status = 1; passed {
			status = 0
		}
	}
	return status
}

func crashed(status int) bool {
	if onWindows {
		// The status of abort(), or an NTSTATUS that is a warning or an error.
		return status == 3 || uint32(status)&0xBFFF0000 == 0x80000000
	}
	return status < 0
}

// locate decides between a utility of ours and a program, and expands the arguments.
func (s *Shell) locate(ctx context.Context, st *stage) error {
	st.args = expand(ctx, s.dir, st.words)
	if st.utility == nil {
		st.utility = findUtility(st.args)
	}
	if st.utility != nil {
		return nil
	}
	pathList, ok := st.env.get("PATH")
	if !ok {
		pathList, _ = s.env.get("PATH")
	}
	if st.path, ok = proc.LookPath(st.name(), pathList, s.dir); ok {
		return nil
	}
	message := pythonQuote(st.name()) + ": command not found"
	if s.options.NotFound != nil {
		message += "\n" + s.options.NotFound(st.name())
	}
	return hardError(message)
}

var readFilePattern = regexp.MustCompile(`%\{readfile:([^}]*)\}`)

const readFilePrefix = "%{readfile:"

func readFilePath(match string) string { return match[len(readFilePrefix) : len(match)-1] }

// expandReadFiles replaces each %{readfile:PATH} with what the file holds now.
func (s *Shell) expandReadFiles(ctx context.Context, words []word) ([]word, error) {
	var failure error
	room := maxLineSize
	replace := func(match string) (text string) {
		if failure == nil {
			text, failure = readArgument(ctx, proc.Resolve(s.dir, readFilePath(match)), room)
			room -= len(text)
		}
		return text
	}
	words = slices.Clone(words)
	for i, w := range words {
		if !w.isPattern() && strings.Contains(w.text, readFilePrefix) {
			words[i].text = readFilePattern.ReplaceAllStringFunc(w.text, replace)
		}
	}
	return words, failure
}

var anyLineEnd = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readArgument(ctx context.Context, path string, room int) (string, error) {
	file, err := openFile(ctx, path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return "", hardErrorf("File specified in readfile substitution does not exist: %s", path)
	} else if err != nil {
		return "", err
	}
	defer closeWhenDone(ctx, file)()
	data, err := io.ReadAll(io.LimitReader(file, int64(room)+1))
	if len(data) > room {
		return "", errors.New(path + " is too large for %{readfile:}: a command may have 16 MiB")
	}
	return anyLineEnd.Replace(string(data)), err
}
