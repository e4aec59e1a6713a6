package manifest

import (
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/shell"
)

var (
	runPathOption = regexp.MustCompile(`^-Wl,.*(-rpath|-R)|^--?rpath`)
	macroOption   = regexp.MustCompile(`^[-/]D`)
	sharedLibrary = regexp.MustCompile(`^[^-].*\.(so(\.\d+)*|dylib)$`)

	// writers put their arguments into their output. readers never do.
	writers = []string{"echo", "printf"}
	readers = []string{
		"FileCheck", "grep", "diff", "cp", "mv", "rm", "ln", "test", "ls",
		"llvm-readelf", "llvm-objdump", "readelf", "nm",
	}
)

// An Embedding is a way in which an argument of a compiler or linker ends up in the program.
type Embedding int

// The ways.
const (
	AsRunPath     Embedding = iota
	AsMacro                 // by -D
	AsLibraryPath           // a shared library without a soname is recorded under the path that the linker was given
)

// EmbeddedArguments yields the index of each argument that ends up in the program. args[0] is the compiler or linker.
func EmbeddedArguments(args []string) iter.Seq2[int, Embedding] {
	return func(yield func(int, Embedding) bool) {
		previous := ""
		for i, arg := range args {
			if i == 0 || arg == "-Xlinker" {
				continue
			}
			if how, embedded := embeddingOf(previous, arg); embedded && !yield(i, how) {
				return
			}
			previous = arg
		}
	}
}

func embeddingOf(previous, arg string) (how Embedding, embedded bool) {
	switch {
	case strings.HasSuffix(previous, "-rpath") || runPathOption.MatchString(arg):
		return AsRunPath, true
	case previous == "-D" || macroOption.MatchString(arg):
		return AsMacro, true
	}
	return AsLibraryPath, previous != "-o" && sharedLibrary.MatchString(arg)
}

// Embeds reports whether build lines put a path below either root into what they write.
// Searching the binaries would not tell, because every one holds its source's path for assertions.
func Embeds(lines []string, sourceRoot, execRoot string) (source, exec bool) {
	sourceRoot = filepath.ToSlash(sourceRoot)
	execRoot = filepath.ToSlash(execRoot)
	for _, line := range lines {
		commands, err := shell.Split(line)
		if err != nil {
			continue // so it was not run
		}
		for _, command := range commands {
			for _, arg := range argumentsInOutput(command) {
				arg = filepath.ToSlash(arg)
				inSource := strings.Contains(arg, sourceRoot)
				inExec := strings.Contains(arg, execRoot)
				if inSource && inExec { // one root is the other, or lies in it
					inExec = len(execRoot) > len(sourceRoot) || execRoot == sourceRoot && InOutput(arg+"/")
					inSource = !inExec
				}
				source = source || inSource
				exec = exec || inExec
			}
		}
	}
	return source, exec
}

// argumentsInOutput returns the arguments that a command may copy into what it writes.
func argumentsInOutput(command shell.Command) (copied []string) {
	_, program := shell.CutPrefixes(command.Words)
	args := shell.Texts(program)
	switch {
	case len(args) == 0 || slices.Contains(readers, strings.TrimSuffix(filepath.Base(args[0]), ".exe")):
		return nil
	case slices.Contains(writers, args[0]):
		return args[1:]
	}
	for i := range EmbeddedArguments(args) {
		copied = append(copied, args[i])
	}
	return copied
}
