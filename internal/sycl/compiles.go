package sycl

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/shell"
)

// compilerKeys are the substitutions that begin with the compiler.
var compilerKeys = []string{"%{build}", "%clangxx", "%clang"}

// CallsCompiler reports whether a simple command needs the compiler. Its words may be expanded or as a test
// has them. The compiler counts also as an argument, as in `env CXX=... make` or `sh -c "..."`.
func (m *Machine) CallsCompiler(args []string) bool {
	namesOurs := func(arg string) bool {
		return slices.Contains(compilerKeys, arg) || containsPath(arg, m.Values["dpcpp_compiler"])
	}
	if slices.ContainsFunc(args, namesOurs) {
		return true
	}
	// The program may be a suite's own substitution for the compiler, or another SYCL compiler.
	program := shell.ProgramOf(args)
	mayBeCompiler := strings.HasPrefix(program, "%") || slices.Contains(compilerNames, filepath.Base(program))
	return mayBeCompiler && slices.Contains(args, "-fsycl")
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
