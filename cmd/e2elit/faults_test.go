//go:build linux

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/faketool"
)

var faultRounds = flag.Int("fault-rounds", 20, "rounds of TestGreenMeansTheTestsRan with several faults at once")

type pipelineTest struct {
	name, directives string
	ending           string // what its program does last
}

// pipelineTests is sorted by name.
var pipelineTests = []pipelineTest{
	{"a-plain", "// RUN: %{run} %t.out", "true"},
	{"b-xfail", "// XFAIL: run-mode\n// RUN: %{run} %t.out", "exit 1"},
	{"c-negated", "// RUN: %{run} not %t.out", "exit 1"},
	{"d-gpu", "// REQUIRES: gpu\n// RUN: %{run} %t.out", "true"},
	{"e-unsupported", "// REQUIRES: cpu\n// RUN: %{run} %t.out", "true"},
	{"f-status-ignored", "// RUN: %{run} %t.out || true", "true"},
}

// A pipeline builds once, runs two shards and merges them, all with --strict. Its programs note in a log
// which versions of their sources they were built from. That log is the truth to compare the statuses with.
type pipeline struct {
	t          *testing.T
	root       string
	useArchive bool
	report     string // "-o" or "--events"
	versions   map[string]int

	// For the present step alone:
	extraArgs []string
	prelude   string // shell commands before e2elit
	skip      bool
}

// The moments at which a fault can strike.
const (
	beforeBuild = iota
	afterBuild
	beforeShard // the one that has the fault's test
	beforeMerge
)

type fault struct {
	name   string
	moment int
	inject func(p *pipeline, test string)
}

func killOnCompile(signal string) func(*pipeline, string) {
	return func(p *pipeline, test string) {
		p.write("tc/clang++.hook", fmt.Sprintf(`case "$*" in *%s*) %s ;; esac`, test, killRunner(signal)))
	}
}

func onRun(commands string) func(*pipeline, string) {
	return func(p *pipeline, test string) { p.write("tc/"+test+".hook", commands) }
}

func killRunner(signal string) string {
	return `kill -` + signal + ` "$(cat "$root/../pid")"; exec sleep 30`
}

func withArgs(args ...string) func(*pipeline, string) {
	return func(p *pipeline, _ string) { p.extraArgs = append(p.extraArgs, args...) }
}

var faults = []fault{
	{"the build is not run", beforeBuild, func(p *pipeline, _ string) { p.skip = true }},
	{"the compiler is missing", beforeBuild, withArgs("-Ddpcpp_compiler=/absent")},
	{"the build has a bad option", beforeBuild, withArgs("--absent")},
	{"the build executes nothing", beforeBuild, withArgs("--no-execute")},
	{"the build is killed", beforeBuild, killOnCompile("KILL")},
	{"the build is cancelled", beforeBuild, killOnCompile("TERM")},
	{"a compile fails", beforeBuild, func(p *pipeline, test string) {
		p.write("tc/clang++.hook", fmt.Sprintf(`case "$*" in *%s*) exit 1 ;; esac`, test))
	}},

	{"a test is edited", afterBuild, (*pipeline).editTest},
	{"a further source is edited", afterBuild, func(p *pipeline, _ string) { p.editLibrary() }},
	{"a program is deleted", afterBuild, func(p *pipeline, test string) { _ = os.Remove(p.program(test)) }},
	{"a program is replaced", afterBuild, func(p *pipeline, test string) {
		_ = os.WriteFile(p.program(test), []byte("#!/bin/sh\n"+endingOf(test)), 0o777)
	}},
	{"a program cannot be started", afterBuild, func(p *pipeline, test string) {
		_ = os.Chmod(p.program(test), 0o644)
	}},
	{"the archive is cut short", afterBuild, func(p *pipeline, _ string) {
		_ = os.Truncate(p.path("built.tzst"), 300)
	}},

	{"a shard is killed", beforeShard, onRun(killRunner("KILL"))},
	{"a shard is cancelled", beforeShard, onRun(killRunner("TERM"))},
	{"the device fails under a test", beforeShard, onRun(`touch "$root/down"; exit 1`)},
	{"the device is gone", beforeShard, func(p *pipeline, _ string) { p.write("tc/down", "") }},
	{"a shard has a bad option", beforeShard, withArgs("--timeout=soon")},
	{"a shard executes nothing", beforeShard, withArgs("--no-execute")},
	{"a shard selects nothing", beforeShard, withArgs("--filter=absent", "--allow-empty-runs")},
	{"a shard has few descriptors", beforeShard, func(p *pipeline, _ string) { p.prelude = "ulimit -n 16;" }},

	{"a report is lost", beforeMerge, func(p *pipeline, test string) { _ = os.Remove(p.reportOf(shardOf(test))) }},
	{"a report is cut short", beforeMerge, func(p *pipeline, test string) {
		_ = os.Truncate(p.reportOf(shardOf(test)), 900)
	}},
}

type injection struct {
	fault fault
	test  string
}

func indexOf(test string) int {
	return slices.IndexFunc(pipelineTests, func(t pipelineTest) bool { return t.name == test })
}

func shardOf(test string) int     { return indexOf(test)%2 + 1 }
func endingOf(test string) string { return pipelineTests[indexOf(test)].ending }

// TestGreenMeansTheTestsRan holds one rule whatever goes wrong: a shard or a merge has status 0 only if each of
// its tests that applies was executed, on a program built from its present sources.
func TestGreenMeansTheTestsRan(t *testing.T) {
	for seed := range len(faults) + *faultRounds {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		var injections []injection
		var names []string
		for i := range 1 + random.IntN(3) {
			chosen := faults[random.IntN(len(faults))]
			if seed < len(faults) { // each fault comes once by itself
				if i > 0 {
					break
				}
				chosen = faults[seed]
			}
			injections = append(injections, injection{chosen, pipelineTests[random.IntN(len(pipelineTests))].name})
			names = append(names, chosen.name)
		}
		t.Run(fmt.Sprint(seed, " ", strings.Join(names, ", ")), func(t *testing.T) {
			t.Parallel()
			p := newPipeline(t, random)
			if status := p.runAll(nil); status != 0 { // which leaves old programs and old green reports behind
				t.Fatalf("without a fault the status is %d", status)
			}
			for _, test := range pipelineTests {
				p.editTest(test.name)
			}
			p.runAll(injections)
		})
	}
}

func newPipeline(t *testing.T, random *rand.Rand) *pipeline {
	p := &pipeline{t: t, root: t.TempDir(), versions: map[string]int{}, useArchive: random.IntN(3) == 0}
	p.report = []string{"-o", "--events"}[random.IntN(2)]
	if err := faketool.Install(p.path("tc"), "level_zero:gpu"); err != nil {
		t.Fatal(err)
	}
	p.write("suite/e2elit.toml", `profile = "sycl"`)
	p.editLibrary()
	for _, test := range pipelineTests {
		p.editTest(test.name)
	}
	return p
}

func (p *pipeline) path(name string) string { return filepath.Join(p.root, name) }
func (p *pipeline) write(name, text string) { writeTree(p.t, p.root, map[string]string{name: text}) }
func (p *pipeline) program(test string) string {
	return p.path("built/Output/" + test + ".cpp.tmp.out")
}
func (p *pipeline) reportOf(shard int) string { return p.path(fmt.Sprint("shard-", shard)) }

func (p *pipeline) editLibrary() {
	p.versions["library"]++
	p.write("suite/Inputs/library.cpp", fmt.Sprintf("// DO: library=%d;\n", p.versions["library"]))
}

func (p *pipeline) editTest(name string) {
	p.versions[name]++
	test := pipelineTests[indexOf(name)]
	p.write("suite/"+name+".cpp", fmt.Sprintf(`// RUN: %%clangxx %%S/Inputs/library.cpp %%s -o %%t.out
%[1]s
// DO: [ ! -e "$root/%[2]s.hook" ] || . "$root/%[2]s.hook"
// DO: echo "%[2]s %[3]d $library" >>"$root/executed"; %[4]s
`, test.directives, name, p.versions[name], test.ending))
}

// e2elit runs one step, and then takes back the faults that last for one step.
func (p *pipeline) e2elit(args ...string) (status int) {
	if !p.skip {
		script := `echo $$ >pid; ` + p.prelude + ` exec e2elit "$@"`
		command := exec.Command("sh", slices.Concat([]string{"-c", script, "sh"}, args, p.extraArgs)...)
		command.Dir = p.root
		command.Env = append(os.Environ(), "TMPDIR="+p.root)
		output, _ := command.CombinedOutput()
		status = command.ProcessState.ExitCode()
		p.t.Logf("%s: status %d\n%s", command.Args[4:], status, output)
	}
	p.extraArgs, p.prelude, p.skip = nil, "", false
	leftOver, _ := filepath.Glob(p.path("tc/*.hook"))
	for _, file := range append(leftOver, p.path("tc/down")) {
		_ = os.Remove(file)
	}
	return status
}

// runAll goes on after a step has failed, as a CI job with `if: always()` does. It returns the merge's status.
func (p *pipeline) runAll(injections []injection) int {
	inject := func(moment, shard int) {
		for _, i := range injections {
			if i.fault.moment == moment && (shard == 0 || shardOf(i.test) == shard) {
				p.t.Logf("fault: %s (%s)", i.fault.name, i.test)
				i.fault.inject(p, i.test)
			}
		}
	}
	common := []string{"suite", "--strict", "--no-cache", "-j2", "-Ddpcpp_compiler=" + p.path("tc/bin/clang++")}
	p.write("tc/executed", "")

	inject(beforeBuild, 0)
	p.e2elit(slices.Concat(common, []string{
		"-Dtest-mode=build-only", "-Dsycl_build_targets=spir", "--exec-root=built", "--archive-out=built.tzst",
	})...)
	inject(afterBuild, 0)
	for shard := 1; shard <= 2; shard++ {
		inject(beforeShard, shard)
		args := slices.Concat(common, []string{
			"-Dtest-mode=run-only", "-Dsycl_devices=level_zero:gpu", "--exec-root=built",
			"--num-shards=2", fmt.Sprint("--run-shard=", shard), p.report, p.reportOf(shard),
		})
		if p.useArchive {
			args = append(args, "--exec-root=unpacked", "--archive=built.tzst")
		}
		p.checkStatus(p.e2elit(args...), shard)
	}
	inject(beforeMerge, 0)
	status := p.e2elit("merge", p.reportOf(1), p.reportOf(2))
	p.checkStatus(status, 1, 2)
	return status
}

func (p *pipeline) checkStatus(status int, shards ...int) {
	executed, err := os.ReadFile(p.path("tc/executed"))
	if err != nil {
		p.t.Fatal(err)
	}
	for _, test := range pipelineTests {
		applies := test.name != "e-unsupported" && slices.Contains(shards, shardOf(test.name))
		line := fmt.Sprintf("%s %d %d\n", test.name, p.versions[test.name], p.versions["library"])
		if status == 0 && applies && !strings.Contains(string(executed), line) {
			p.t.Errorf("shards %v are green, but %q was not executed; these were:\n%s", shards, line, executed)
		}
	}
}
