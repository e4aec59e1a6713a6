// Package scriptcheck finds the mistakes in a SYCL test's lines that go unnoticed where the test is built:
// a program without code for its device, a misspelt triple, and build lines that need the machine that runs the test.
// Lint, matrix and run-only all report what it finds. Where it cannot tell, it finds nothing.
package scriptcheck

import (
	"path"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl"
)

// The rules, by the names that lint and lint.disable have for them.
const (
	MissingImage      = "missing-image"
	MisspeltTriple    = "misspelt-triple"
	BuildReadsRun     = "build-reads-run-output"
	BuildListsDevices = "sycl-ls-in-build"
)

// A Fault is one mistake.
type Fault struct {
	Rule    string
	Line    int          // of the test
	Word    runline.Word // the word at fault, which may be written in a definition
	Message string
}

// A Script is one test, as the checks read it.
type Script struct {
	Machine *sycl.Machine
	Steps   []*runline.Step
	// Requires and Unsupported hold the conditions of the test and of its folder.
	Requires, Unsupported []directives.Condition
	// Path is the test's file, and Source returns its text.
	Path   string
	Source func() []byte
}

// A rule is one check, with what a test must have for the check to find anything.
type rule struct {
	name string
	find func(s *Script, chosen []Device) []Fault
	// clues are texts of which a line must have one, once its substitutions are filled in.
	clues []string
	// needsLateBuildLine says that a build line must follow a run line.
	needsLateBuildLine bool
}

// rules also drives the quick look of [Folder.Read]. A rule that states no need is applied to every test.
var rules = []rule{
	{name: MissingImage, find: (*Script).MissingImages, clues: targetClues},
	{name: MisspeltTriple, find: onAnyDevice((*Script).MisspeltTriples), clues: targetClues},
	{name: BuildReadsRun, find: onAnyDevice((*Script).ReadsOfRunOutput), needsLateBuildLine: true},
	{name: BuildListsDevices, find: onAnyDevice((*Script).DeviceListings), clues: listers},
}

func onAnyDevice(find func(*Script) []Fault) func(*Script, []Device) []Fault {
	return func(s *Script, _ []Device) []Fault { return find(s) }
}

// Faults returns those of all rules, for a test that runs on the given devices.
func (s *Script) Faults(chosen []Device) (faults []Fault) {
	for _, r := range rules {
		faults = append(faults, r.find(s, chosen)...)
	}
	return faults
}

func (s *Script) isRunLine(step *runline.Step) bool {
	return s.Machine.Profile.IsRunLine(step.Line.Text)
}

func (s *Script) compiles(command runline.Command) bool {
	return s.Machine.CallsCompiler(runline.Texts(command.Program))
}

// A setting is what is known of the features where a line is executed.
type setting struct {
	available features.Set
	unknown   func(name string) bool
}

func (s setting) truthOf(expr *features.Expr) features.Truth {
	truth, err := expr.EvalPartial(s.available, s.unknown)
	if err != nil { // a pattern took too long, which planning reports
		return features.Unknown
	}
	return truth
}

// commandsOf returns what a step executes if its undecided conditions all hold, and if none does.
func (s setting) commandsOf(step *runline.Step) []runline.Command {
	if len(step.Conditions) == 0 {
		return step.Commands
	}
	mayHold := func(expr *features.Expr) bool { return s.truthOf(expr) != features.False }
	mustHold := func(expr *features.Expr) bool { return s.truthOf(expr) == features.True }
	return slices.Concat(step.CommandsIf(mayHold), step.CommandsIf(mustHold))
}

// rulesOut reports whether the test's conditions keep it from a setting. A switch such as UNSUPPORTED: true does not
// count, because it says nothing about where the test is meant to run.
func (s *Script) rulesOut(where setting) bool {
	has := func(want features.Truth) func(directives.Condition) bool {
		return func(c directives.Condition) bool {
			return c.Expr != nil && c.Text != "true" && c.Text != "false" && where.truthOf(c.Expr) == want
		}
	}
	return slices.ContainsFunc(s.Requires, has(features.False)) ||
		slices.ContainsFunc(s.Unsupported, has(features.True))
}

// addOnce drops a fault that another branch of the line has given already.
func addOnce(faults []Fault, fault Fault) []Fault {
	if slices.ContainsFunc(faults, func(f Fault) bool { return f.Line == fault.Line && f.Message == fault.Message }) {
		return faults
	}
	return append(faults, fault)
}

// fileName gives the spellings of one path the same text.
func fileName(word string) string {
	return strings.ReplaceAll(strings.TrimPrefix(word, "./"), "%/t", "%t")
}

// fileIn returns the file that a word may name, as in FILE or --input-file=FILE.
func fileIn(word runline.Word) string {
	return fileName(word.Text[strings.LastIndexByte(word.Text, '=')+1:])
}

// programOf returns the name of a command's program without its folder, or "".
func programOf(command runline.Command) string {
	if len(command.Program) == 0 {
		return ""
	}
	return path.Base(command.Program[0].Text)
}

// writtenFiles returns the files that a command is sure to write.
func writtenFiles(command runline.Command) (files []string) {
	files = command.Writes()
	arguments := runline.Texts(command.Program)
	switch programOf(command) {
	case "cp", "mv":
		files = append(files, arguments[len(arguments)-1])
	case "tee", "touch":
		files = append(files, arguments[1:]...)
	case "grep", "FileCheck": // their -o names no file
		files = runline.Texts(command.Outputs)
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return strings.HasPrefix(file, "-") || strings.HasPrefix(file, "/dev/")
	})
	for i, file := range files {
		files[i] = fileName(file)
	}
	return files
}
