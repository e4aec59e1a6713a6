package scriptcheck

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
	"github.com/e2elit/e2elit/substitutions"
)

// A Folder holds the substitutions that the tests of one configuration share. It is safe for concurrent use.
type Folder struct {
	machine     *sycl.Machine
	definitions []*runline.Line
	// clueKeys are the substitutions that may bring a rule's clue into a line.
	clueKeys []string
}

// unfilledKeys stay as they are written. The checks recognize them, or their values follow the machine.
var unfilledKeys = []string{
	"%clangxx", "%clang", "%aot_options", "%amd_arch_options", "%<gpu_aot_target>",
	targetflags.RunTargets, targetflags.RunDevices, sycl.AuxMarker,
}

// NewFolder takes the substitutions of a folder's configuration.
func NewFolder(machine *sycl.Machine, entries []substitutions.Entry) *Folder {
	f := &Folder{machine: machine}
	for _, entry := range entries {
		key, isLiteral := pyregex.Literal(entry.Key)
		if !isLiteral || !strings.HasPrefix(key, "%") || slices.Contains(unfilledKeys, key) {
			continue
		}
		f.definitions = append(f.definitions, runline.Configured("", 0, key, entry.Value))
		hasClueOf := func(r rule) bool { return textmatch.ContainsAny(entry.Value, r.clues...) }
		if strings.Contains(entry.Value, "%") || slices.ContainsFunc(rules, hasClueOf) {
			f.clueKeys = append(f.clueKeys, key)
		}
	}
	return f
}

// Read returns a test's script without its conditions. It returns nil if a quick look shows that the test has no fault.
func (f *Folder) Read(file *directives.File) *Script {
	lines := runline.Lines(file)
	if !slices.ContainsFunc(rules, func(r rule) bool { return f.mayBreak(r, lines) }) {
		return nil
	}
	return f.script(file, lines)
}

func (f *Folder) script(file *directives.File, lines []*runline.Line) *Script {
	source := func() []byte {
		text, _ := directives.ReadTest(file.Path) // it has just been parsed
		return text
	}
	return &Script{Machine: f.machine, Steps: runline.Steps(lines, f.definitions), Path: file.Path, Source: source}
}

// mayBreak reports whether a test's lines have what a rule needs to find a fault.
func (f *Folder) mayBreak(r rule, lines []*runline.Line) bool {
	hasClue := func(line *runline.Line) bool {
		return textmatch.ContainsAny(line.Text, r.clues...) || textmatch.ContainsAny(line.Text, f.clueKeys...)
	}
	if r.needsLateBuildLine && !f.hasLateBuildLine(lines) {
		return false
	}
	return r.clues == nil || slices.ContainsFunc(lines, hasClue)
}

func (f *Folder) hasLateBuildLine(lines []*runline.Line) bool {
	afterRunLine := false
	for _, line := range lines {
		switch {
		case line.Name != "":
		case f.machine.Profile.IsRunLine(line.Text):
			afterRunLine = true
		case afterRunLine:
			return true
		}
	}
	return false
}
