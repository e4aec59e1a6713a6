package scriptcheck

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/textmatch"

	"github.com/e2elit/e2elit/internal/base/pyregex"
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
	// clues are the texts of which a test has to have one, for its targets or its programs to be at fault.
	clues []string
}

// unfilledKeys stay as they are written. The checks recognize them, or their values follow the machine.
var unfilledKeys = []string{
	"%clangxx", "%clang", "%aot_options", "%amd_arch_options", "%<gpu_aot_target>",
	targetflags.RunTargets, targetflags.RunDevices, sycl.AuxMarker,
}

// NewFolder takes the substitutions of a folder's configuration.
func NewFolder(machine *sycl.Machine, entries []substitutions.Entry) *Folder {
	directClues := append([]string{"sycl-ls"}, targetClues...)
	f := &Folder{machine: machine, clues: directClues}
	for _, entry := range entries {
		key, isLiteral := pyregex.Literal(entry.Key)
		if !isLiteral || !strings.HasPrefix(key, "%") || slices.Contains(unfilledKeys, key) {
			continue
		}
		f.definitions = append(f.definitions, runline.Configured("", 0, key, entry.Value))
		if strings.Contains(entry.Value, "%") || textmatch.ContainsAny(entry.Value, directClues...) {
			f.clues = append(f.clues, key)
		}
	}
	return f
}

// Read returns a test's script without its conditions. It returns nil if a quick look shows that the test has no fault.
func (f *Folder) Read(file *directives.File) *Script {
	lines := runline.Lines(file)
	if !f.mayHaveFault(lines) {
		return nil
	}
	source := func() []byte {
		text, _ := directives.ReadTest(file.Path) // it has just been parsed
		return text
	}
	return &Script{Machine: f.machine, Steps: runline.Steps(lines, f.definitions), Source: source}
}

func (f *Folder) mayHaveFault(lines []*runline.Line) bool {
	afterRunLine := false
	for _, line := range lines {
		switch {
		case textmatch.ContainsAny(line.Text, f.clues...):
			return true
		case line.Name != "":
		case f.machine.Profile.IsRunLine(line.Text):
			afterRunLine = true
		case afterRunLine:
			return true
		}
	}
	return false
}
