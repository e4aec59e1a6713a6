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

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/proc"
)

// A stage is one command of a pipeline, from its preparation to its result.
type stage struct {
	command Command
	shown   []Word // the words that the trace prints

	words     []Word // without the env, not and ! in front
	env       []string
	underEnv  bool
	negations []PrefixKind // outermost first

	streams [3]stream
	args    []string

	// Exactly one of these three says what runs.
	builtin builtin
	utility utility
	path    string

	input, output *os.File // its ends of the pipes from the previous stage and to the next

	piped         proc.ClippedBuffer // what went into output
	started       proc.Command       // without its streams
	programStatus int                // before any "not"

	status         int
	err            error
	note           string
	stdout, stderr proc.ClippedBuffer
	drains         []*proc.Drain
}

// prepare works out what a command runs, and in which environment.
func (s *Shell) prepare(ctx context.Context, st *stage) error {
	words, err := s.expandReadFiles(ctx, st.command.Words)
	if err != nil {
		return err
	}
	st.env = s.env
	if err := st.applyPrefixes(words); err != nil {
		return err
	}
	names, err := expand(ctx, s.dir, st.words[:1])
	if err != nil {
		return err
	}
	st.words[0] = Word{Text: names[0]} // expandReadFiles has made a copy
	return nil
}

// applyPrefixes records each env, not and ! at the start of words, and keeps the words after them.
func (st *stage) applyPrefixes(words []Word) error {
	prefixes, program := CutPrefixes(words)
	for _, prefix := range prefixes {
		if prefix.Kind == Env {
			if err := checkEnvArguments("env", prefix.Words[1:]); err != nil {
				return err
			}
			st.env = applyEnvArguments(st.env, prefix.Words[1:])
			st.underEnv = true
		} else {
			st.negations = append(st.negations, prefix.Kind)
		}
	}
	st.words = program
	if len(prefixes) == 0 {
		return nil
	}
	last := prefixes[len(prefixes)-1]
	if len(program) > 0 {
		return refuseOption(last.Words[0].Text, st.name())
	}
	if last.Kind != Env {
		return usageErrorf("Error: '%s' requires a subcommand", last.Words[0].Text)
	}
	st.words = []Word{{Text: "env"}}
	st.utility = printEnvironment
	return nil
}

func (st *stage) name() string { return st.words[0].Text }

func (st *stage) expectsCrash() bool { return slices.Contains(st.negations, NotCrash) }

// negated applies the command's "not" and "!" to its status. A single "not" still fails if the command
// crashed. In a longer chain a crash is an ordinary failure, unless "--crash" makes lit use LLVM's own tool.
func (st *stage) negated(status int) int {
	strict := len(st.negations) == 1 || st.expectsCrash()
	for _, n := range slices.Backward(st.negations) {
		passed := status != 0
		switch {
		case n == NotCrash:
			passed = crashed(status)
		case n == Not && strict:
			passed = status > 0
		}
		if passed {
			status = 0
		} else {
			status = 1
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

// locate expands the arguments, and finds the utility or else the program that the command names.
func (s *Shell) locate(ctx context.Context, st *stage) (err error) {
	st.args, err = expand(ctx, s.dir, st.words)
	if err != nil {
		return err
	}
	if st.utility == nil {
		st.utility = findUtility(st.args)
	}
	if st.utility != nil {
		return nil
	}
	pathList, ok := environ.Lookup(st.env, "PATH")
	if !ok {
		pathList, _ = environ.Lookup(s.env, "PATH")
	}
	if path, found := proc.LookPath(st.name(), pathList, s.dir); found {
		st.path = path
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
func (s *Shell) expandReadFiles(ctx context.Context, words []Word) ([]Word, error) {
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
		if !w.isPattern() && strings.Contains(w.Text, readFilePrefix) {
			words[i].Text = readFilePattern.ReplaceAllStringFunc(w.Text, replace)
		}
	}
	return words, failure
}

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
	return files.UnixLineEnds(string(data)), err
}
