package migrate

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/lint/runline"
)

// What a test writes for the architectures of the run.
const (
	RunTargets = "%{gpu_aot_target}"
	runDevices = "%gpu_aot_target_opts" // the older form: "-device ..."
)

const (
	targetsOption  = "-fsycl-targets="
	backendOption  = "-Xsycl-target-backend"
	frontendOption = "-Xsycl-target-frontend"
	everyBackend   = "-Xs"
)

// untargeted lists the options that may leave out their triple.
var untargeted = []string{everyBackend, backendOption, frontendOption, "-Xsycl-target-linker", "-Xspirv-translator", "-Xdevice-post-link"}

// Options are those of one command that bear on its targets.
type Options struct {
	Lists  []List
	Passed []Passed
}

// A List is one -fsycl-targets option.
type List struct {
	runline.Word
	Entries []string
}

// A Passed is an -X option, which hands a value to a tool.
type Passed struct {
	Name, Triple  string
	Option, Value runline.Word
}

// ReadOptions finds the options of a command.
func ReadOptions(command runline.Command) (o Options) {
	words := command.Words
	for i := 0; i < len(words); i++ {
		text := words[i].Text
		name, triple, _ := strings.Cut(text, "=")
		if list, found := strings.CutPrefix(text, targetsOption); found {
			o.Lists = append(o.Lists, List{words[i], strings.Split(list, ",")})
		} else if i+1 < len(words) && strings.HasPrefix(text, "-X") && (IsGen(triple) || slices.Contains(untargeted, name)) {
			o.Passed = append(o.Passed, Passed{name, triple, words[i], words[i+1]})
			i++
		}
	}
	return o
}

// IsGen reports whether a triple is spir64_gen, in its short or a long spelling.
func IsGen(triple string) bool {
	return triple == "spir64_gen" || strings.HasPrefix(triple, "spir64_gen-")
}

// NamesDevice reports whether the value has ocloc's -device.
func (p Passed) NamesDevice() bool {
	fields := strings.Fields(p.Value.Text)
	return slices.Contains(fields, "-device") || slices.Contains(fields, runDevices)
}

// firstGen returns the first word that names spir64_gen.
func (o Options) firstGen() (word runline.Word, found bool) {
	for _, list := range o.Lists {
		if slices.ContainsFunc(list.Entries, IsGen) {
			return list.Word, true
		}
	}
	for _, passed := range o.Passed {
		if IsGen(passed.Triple) {
			return passed.Option, true
		}
	}
	return word, false
}
