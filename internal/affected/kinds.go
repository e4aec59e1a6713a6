package affected

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/config"
)

// The kinds of file are told by name alone, because a changed file may be gone.

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// IsSource reports whether a C++ compiler may read the file.
func IsSource(path string) bool {
	return hasExtension(path, ".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".def")
}

func isScript(path string) bool {
	return hasExtension(path, ".sh", ".bash", ".py", ".pl", ".bat", ".ps1")
}

func isDocument(path string) bool { return hasExtension(path, ".md", ".rst") }

// isData reports whether a file is one that programs may read or start, rather than the compiler or people.
func isData(path string) bool { return !IsSource(path) && !isDocument(path) }

// mayBeBuilt reports whether a toolchain or a library may be built from the file.
func mayBeBuilt(path string) bool {
	return IsSource(path) || isScript(path) || filepath.Base(path) == "CMakeLists.txt" ||
		hasExtension(path, ".cmake", ".td", ".cl", ".ll", ".s", ".in", ".cfg")
}

var libraryName = regexp.MustCompile(`(?i)\.(so(\.\d+)*|dll|dylib)$`)

// IsLibrary reports whether a program may load the file while it runs.
func IsLibrary(path string) bool { return libraryName.MatchString(filepath.Base(path)) }

var configName = regexp.MustCompile(`\.(local|site)\.cfg(\.py)?$|\.cfg\.py$|^lit\.cfg$`)

func isConfig(path string) bool {
	name := filepath.Base(path)
	return name == config.FileName || configName.MatchString(name)
}

// isWithin is files.IsWithin for clean paths. It allocates nothing, since it runs for each test and change.
func isWithin(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && dir != "" && (rest == "" || rest[0] == filepath.Separator || filepath.Dir(dir) == dir)
}

// inputsFolder is where lit suites keep the files that tests read.
const inputsFolder = string(filepath.Separator) + "Inputs" + string(filepath.Separator)
