// Command standin is, by its name, a SYCL compiler, sycl-ls, or a test's program.
// The first two lie in ROOT/bin, and keep their files in ROOT.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	self, err := os.Executable()
	check(err)
	root := filepath.Dir(filepath.Dir(self))
	args := os.Args[1:]
	switch name := strings.ToLower(filepath.Base(self)); name {
	case "sycl-ls.exe":
		listing, err := os.ReadFile(filepath.Join(root, "listing"))
		check(err)
		fmt.Print(strings.ReplaceAll(string(listing), "\n", "\r\n"))
	case "clang++.exe", "clang-cl.exe":
		compile(self, name == "clang-cl.exe", args)
	default:
		verbs[args[0]](self, args[1:])
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "standin:", err)
		os.Exit(1)
	}
}

func bracketed(args []string) string { return "[" + strings.Join(args, "][") + "]" }

// compile prints its arguments, and makes a copy of this program the output.
func compile(self string, likeCL bool, args []string) {
	if slices.Equal(args, []string{"/help"}) && !likeCL {
		check(errors.New("no such file or directory: '/help'"))
	}
	fmt.Println("compile", bracketed(args))
	for i, arg := range args {
		switch {
		case strings.HasSuffix(arg, ".cpp"):
			_, err := os.Stat(arg)
			check(err)
		case arg == "-DBROKEN":
			check(errors.New("cannot compile with " + arg))
		case arg == "-o":
			program, err := os.ReadFile(self)
			check(err)
			check(os.WriteFile(args[i+1], program, 0o777))
		}
	}
}
