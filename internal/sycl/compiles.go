package sycl

import (
	"path/filepath"
	"slices"
	"strings"
)

// compilerKeys are the substitutions that begin with the compiler.
var compilerKeys = []string{"%{build}", "%clangxx", "%clang"}

// CallsCompiler reports whether a simple command needs the compiler. Its words may be expanded or as a test
// has them. The compiler counts also as an argument, as in `env CXX=... make` or `sh -c "..."`.
func (m *Machine) CallsCompiler(args []string) bool {
	compiler := m.Values["dpcpp_compiler"]
	for i, arg := range args {
		if slices.Contains(compilerKeys, arg) || containsPath(arg, compiler) {
			return true
		}
		// A suite's own substitution for the compiler, or another SYCL compiler by its name.
		mayBeCompiler := i == 0 && strings.HasPrefix(arg, "%") || slices.Contains(compilerNames, filepath.Base(arg))
		if mayBeCompiler && slices.Contains(args[i:], "-fsycl") {
			return true
		}
	}
	return false
}

// containsPath reports whether text names path, and not just a longer name such as clang-offload-bundler for clang.
func containsPath(text, path string) bool {
	for path != "" {
		_, rest, found := strings.Cut(text, path)
		if !found {
			return false
		}
		if rest == "" || strings.ContainsAny(rest[:1], " \t\"';,") {
			return true
		}
		text = rest
	}
	return false
}
