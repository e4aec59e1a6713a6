package manifest

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/shell"
)

var (
	// keptOption begins an argument whose value ends up in the program.
	keptOption = regexp.MustCompile(`^[-/]D|^-Wl,.*(-rpath|-R)|^--?rpath`)
	// sharedLibrary is recorded in the program under the path that the linker was given.
	sharedLibrary = regexp.MustCompile(`^[^-].*\.(so(\.\d+)*|dylib)$`)

	writers = []string{"echo", "printf"}
	readers = []string{"FileCheck", "grep", "diff", "cp", "mv", "rm", "ln", "test", "ls", "llvm-readelf", "llvm-objdump", "readelf", "nm"}
)

// Embeds reports whether build lines put a path below either root into what they write.
// Searching the binaries would not tell, because every one holds its source's path for assertions.
func Embeds(commands []string, sourceRoot, execRoot string) (source, exec bool) {
	sourceRoot, execRoot = filepath.ToSlash(sourceRoot), filepath.ToSlash(execRoot)
	for _, command := range commands {
		line, err := shell.Parse(command)
		if err != nil {
			continue // so it was not run
		}
		for _, args := range line.Commands() {
			for _, arg := range keptArguments(args) {
				arg = filepath.ToSlash(arg)
				inSource, inExec := strings.Contains(arg, sourceRoot), strings.Contains(arg, execRoot)
				if inSource && inExec { // one root is the other, or lies in it
					inExec = len(execRoot) > len(sourceRoot) || execRoot == sourceRoot && InOutput(arg+"/")
					inSource = !inExec
				}
				source, exec = source || inSource, exec || inExec
			}
		}
	}
	return source, exec
}

func keptArguments(args []string) (kept []string) {
	for len(args) > 0 && (args[0] == "not" || args[0] == "env" || strings.Contains(args[0], "=")) {
		args = args[1:]
	}
	switch {
	case len(args) == 0 || slices.Contains(readers, strings.TrimSuffix(filepath.Base(args[0]), ".exe")):
		return nil
	case slices.Contains(writers, args[0]):
		return args[1:]
	}
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-Xlinker" })
	for i := 1; i < len(args); i++ {
		previous := args[i-1]
		if keptOption.MatchString(args[i]) || previous == "-D" || strings.HasSuffix(previous, "-rpath") || previous != "-o" && sharedLibrary.MatchString(args[i]) {
			kept = append(kept, args[i])
		}
	}
	return kept
}
