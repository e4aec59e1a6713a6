package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// verbs are what a test's program can be told to do by its first argument.
var verbs = map[string]func(self string, args []string){
	"args": func(_ string, args []string) { fmt.Println("args", bracketed(args)) },
	// getenv NAME prints each entry with that name, in any case.
	"getenv": func(_ string, args []string) {
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); strings.EqualFold(name, args[0]) {
				fmt.Println(entry)
			}
		}
	},
	"exit": func(_ string, args []string) { os.Exit(number(args[0])) },
	// lines N prints N lines, and the last to standard error too.
	"lines": func(_ string, args []string) {
		fmt.Print(strings.Repeat("line\n", number(args[0])-1) + "last line\n")
		fmt.Fprintln(os.Stderr, "last error")
	},
	"count": func(string, []string) {
		size, err := io.Copy(io.Discard, os.Stdin)
		check(err)
		fmt.Println("read", size, "bytes")
	},
	"touch": func(_ string, args []string) { touch(args[0]) },
	// hang FILE writes FILE and then waits for longer than any test.
	"hang": func(_ string, args []string) {
		touch(args[0])
		time.Sleep(3 * time.Minute)
	},
	// leave FILE [PROGRAM] ends once a child hangs, holding its output open.
	"leave": func(self string, args []string) {
		start(append(args, self)[1], "hang", args[0])
		for _, err := os.Stat(args[0]); err != nil; _, err = os.Stat(args[0]) {
			time.Sleep(10 * time.Millisecond)
		}
		fmt.Println("left a child")
	},
	// orphan FILE hangs, with a grandchild that hangs and has lost its parent.
	"orphan": func(self string, args []string) {
		check(start(self, "leave", args[0]).Wait())
		time.Sleep(3 * time.Minute)
	},
}

func touch(path string) { check(os.WriteFile(path, []byte("written\n"), 0o666)) }

func number(text string) int {
	n, err := strconv.ParseInt(text, 0, 64)
	check(err)
	return int(n)
}

func start(program string, args ...string) *exec.Cmd {
	child := exec.Command(program, args...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	check(child.Start())
	return child
}
