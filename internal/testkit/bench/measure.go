//go:build linux

package main

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A sample is one run, or the median of several.
type sample struct {
	seconds float64
	output  string
}

func (s sample) String() string { return fmt.Sprintf("%.3g s", s.seconds) }

// run times a command, which has to succeed.
func run(args ...string) sample { return runWithStatus(0, args...) }

func runWithStatus(status int, args ...string) sample {
	cmd := exec.Command(args[0], args[1:]...)
	start := time.Now()
	output, err := cmd.CombinedOutput()
	elapsed := time.Since(start)
	if cmd.ProcessState.ExitCode() != status {
		log.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return sample{elapsed.Seconds(), string(output)}
}

func runner(program string, args ...string) func() sample {
	return func() sample { return run(append([]string{program, "-v", fmt.Sprint("-j", *workers)}, args...)...) }
}

func lit(args ...string) func() sample {
	return runner(filepath.Join(*toolchain, "bin", "lit"), args...)
}

// sideBySide takes each measurement once a round, in alternating order, and returns the median of each.
func sideBySide(rounds int, measurements ...func() sample) []sample {
	samples := make([][]sample, len(measurements))
	for round := range rounds {
		for i := range measurements {
			if round%2 == 1 {
				i = len(measurements) - 1 - i
			}
			samples[i] = append(samples[i], measurements[i]())
		}
	}
	medians := make([]sample, len(measurements))
	for i, all := range samples {
		slices.SortFunc(all, func(a, b sample) int { return int(1e6 * (a.seconds - b.seconds)) })
		medians[i] = all[rounds/2]
		medians[i].seconds = (all[(rounds-1)/2].seconds + all[rounds/2].seconds) / 2
	}
	return medians
}

// peakMB starts the program from a small process, because a child's peak memory starts at its parent's.
func peakMB(command ...string) float64 {
	const script = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, end="")`
	python := filepath.Join(*toolchain, "bin", "python3")
	printed := run(append([]string{python, "-c", script}, command...)...).output
	return must(strconv.ParseFloat(printed, 64))
}

var resultLine = regexp.MustCompile(`(?m)^[A-Z]+: \S+ :: \S+`)

// sameVerdicts makes sure that two runs did the same work.
func sameVerdicts(a, b sample) {
	verdicts := func(s sample) string {
		return strings.Join(slices.Sorted(slices.Values(resultLine.FindAllString(s.output, -1))), "\n")
	}
	if verdicts(a) == "" || verdicts(a) != verdicts(b) {
		log.Fatalf("the verdicts differ:\n%.5000s\n%.5000s", a.output, b.output)
	}
}
