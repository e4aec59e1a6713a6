//go:build linux

package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// The tests of a folder share one compile command, so that all 2,400 have the inputs of a real SYCL
// compile on record after only 24 compiles.
const (
	loopTest = `// RUN: touch %t.started
// RUN: %clangxx -fsycl -c %S/Inputs/kernel.cpp -o kernel.o
// RUN: %{run} true
`
	loopKernel = "#include <sycl/detail/core.hpp>\n#include \"value.hpp\"\n"
)

func loopSuite(work string) string {
	root := filepath.Join(work, "loop")
	write := func(name, text string) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		check(os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	write("e2elit.toml", "name = \"loop\"\nprofile = \"sycl\"\n")
	for folder := range 24 {
		write(fmt.Sprintf("d%d/Inputs/kernel.cpp", folder), loopKernel)
		write(fmt.Sprintf("d%d/Inputs/value.hpp", folder), "")
		for test := range 100 {
			write(fmt.Sprintf("d%d/t%d.cpp", folder, test), loopTest+strings.Repeat("int some_code(int);\n", 200))
		}
	}
	return root
}

// measureLoop times the choice of the tests that a change affects, by itself and under --watch.
func measureLoop(work string) {
	suite := loopSuite(work)
	args := []string{suite, "-Ddpcpp_compiler=" + *toolchain + "/bin/icpx", "--cache-dir", suite + "-cache"}
	runner(*e2elit, args...)()
	header := filepath.Join(suite, "d7/Inputs/value.hpp")
	got := sideBySide(3**rounds,
		runner(*e2elit, append(args, "--show-tests", "--affected-by", header)...),
		runner(*e2elit, append(args, "--show-tests")...))
	if chosen := strings.Count(got[0].output, "loop :: "); chosen != 100 {
		log.Fatalf("%d tests are chosen, and not the 100 of one folder:\n%.3000s", chosen, got[0].output)
	}
	row("Choosing the 100 of 2,400 tests that a header affects, start to exit",
		fmt.Sprint("listing them all ", got[1]), got[0], got[0].String(), "under 0.5 s", got[0].seconds < 0.5)

	delay := delayAfterSave(filepath.Join(suite, "d3/t5.cpp"), filepath.Join(suite, "d3/Output/t5.cpp.tmp.started"),
		append(args, "--watch", "--filter", "d3/t5.cpp"))
	row("From saving one of those tests to its first command, under `--watch`", "",
		delay, delay.String(), "under 0.3 s", delay.seconds < 0.3)
}

// delayAfterSave returns the median time from a save of a test to the making of the file started.
func delayAfterSave(test, started string, args []string) sample {
	watch := exec.Command(*e2elit, args...)
	lines := bufio.NewScanner(must(watch.StdoutPipe()))
	check(watch.Start())
	awaitIdle := func() {
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), "Watching for changes") {
				return
			}
		}
		log.Fatalf("%s has ended: %v", watch, watch.Wait())
	}
	awaitIdle()
	delay := sideBySide(3**rounds, func() sample {
		check(os.Remove(started))
		text := must(os.ReadFile(test))
		saved := time.Now()
		check(os.WriteFile(test, append(text, '\n'), 0o666))
		awaitIdle()
		return sample{seconds: must(os.Stat(started)).ModTime().Sub(saved).Seconds()}
	})[0]
	check(watch.Process.Signal(os.Interrupt))
	_ = watch.Wait() // its status is that of the signal
	return delay
}
