// Package litargs rewrites a command line in any of lit's spellings into one that pflag reads the same way.
package litargs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/words"
)

// Annotation marks lit's own options. Only they may be shortened, so that
// an option of ours, now or later, never makes a working prefix ambiguous.
const Annotation = "lit"

const maxFileDepth = 20

// Normalize appends litOpts, inserts the lines of each @FILE, and spells out shortened options.
func Normalize(args []string, litOpts string, flags *pflag.FlagSet) ([]string, error) {
	extra, err := words.Split(litOpts)
	if err != nil {
		return nil, fmt.Errorf("LIT_OPTS: %w", err)
	}
	if args, err = insertFiles(slices.Concat(args, extra), 0); err != nil {
		return nil, err
	}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		takesNext := false
		if strings.HasPrefix(args[i], "--") {
			if args[i], takesNext, err = spellOut(args[i], flags); err != nil {
				return nil, err
			}
		} else if strings.HasPrefix(args[i], "-") {
			takesNext = clusterTakesNext(args[i][1:], flags)
		}
		if !takesNext {
			continue
		}
		i++
		// lit also refuses an option in place of a value. Most often a shell variable was empty.
		if i < len(args) && len(args[i]) > 1 && args[i][0] == '-' && !strings.Contains(args[i], " ") {
			return nil, fmt.Errorf("%s needs a value, but %s follows; if that is the value, join them with =",
				args[i-1], args[i])
		}
	}
	return args, nil
}

func insertFiles(args []string, depth int) (expanded []string, err error) {
	for _, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			expanded = append(expanded, arg)
			continue
		}
		if depth == maxFileDepth {
			return nil, fmt.Errorf("%s is nested more than %d deep; does it name itself?", arg, maxFileDepth)
		}
		data, err := files.ReadText(path)
		if err != nil {
			return nil, fmt.Errorf("reading the arguments in %s: %w", arg, err)
		}
		lines, err := insertFiles(argumentLines(string(data)), depth+1)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, lines...)
	}
	return expanded, nil
}

// argumentLines drops blank lines, and the spaces at a line's end, which cmd.exe's "echo a > file" leaves.
func argumentLines(text string) (lines []string) {
	for line := range strings.Lines(files.UnixLineEnds(text)) {
		if line = strings.TrimRight(line, " \t\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func spellOut(arg string, flags *pflag.FlagSet) (spelled string, takesNext bool, err error) {
	name, _, hasValue := strings.Cut(arg[2:], "=")
	flag := flags.Lookup(name)
	if flag == nil {
		var all, matches []string
		flags.VisitAll(func(f *pflag.Flag) {
			all = append(all, "--"+f.Name)
			if f.Annotations[Annotation] != nil && strings.HasPrefix(f.Name, name) {
				flag = f
				matches = append(matches, "--"+f.Name)
			}
		})
		if len(matches) == 0 {
			return "", false, fmt.Errorf("unknown option --%s%s", name, diag.Hint("--"+name, all))
		}
		if len(matches) > 1 {
			return "", false, fmt.Errorf("ambiguous option: --%s could match %s", name, strings.Join(matches, ", "))
		}
	}
	return "--" + flag.Name + arg[2+len(name):], flag.NoOptDefVal == "" && !hasValue, nil
}

// clusterTakesNext reports whether letters such as "svj" end in an option whose value is the next argument.
func clusterTakesNext(letters string, flags *pflag.FlagSet) bool {
	for i := range len(letters) {
		if flag := flags.ShorthandLookup(letters[i : i+1]); flag == nil || flag.NoOptDefVal == "" {
			return flag != nil && i == len(letters)-1
		}
	}
	return false
}
