// Package targetflags reads the compiler options that say which devices a command builds for.
package targetflags

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives/runline"
)

// What a test writes for the architectures of the run.
const (
	RunTargets = "%{gpu_aot_target}"
	RunDevices = "%gpu_aot_target_opts" // the older form: "-device ..."
)

// IsTargetsOption reports whether a name is -fsycl-targets, or its other name in newer compilers.
func IsTargetsOption(name string) bool {
	return name == "-fsycl-targets" || name == "--offload-targets"
}

// The options that pass a value to a device compiler.
const (
	BackendOption  = "-Xsycl-target-backend"
	FrontendOption = "-Xsycl-target-frontend"
	EveryBackend   = "-Xs"
)

// untargeted lists the options that may leave out their triple.
var untargeted = []string{
	EveryBackend, BackendOption, FrontendOption, "-Xsycl-target-linker", "-Xspirv-translator", "-Xdevice-post-link",
}

// Options are those of one command that affect its targets.
type Options struct {
	Lists       []TargetList
	ToolOptions []ToolOption
}

// A TargetList is one -fsycl-targets option.
type TargetList struct {
	Word    runline.Word
	Entries []string
}

// A ToolOption is an -X option, which hands a value to a tool.
type ToolOption struct {
	Name, Triple  string
	Option, Value runline.Word
}

// Read finds the options of a command.
func Read(command runline.Command) (o Options) {
	words := command.Words
	for i := 0; i < len(words); i++ {
		text := words[i].Text
		name, value, hasValue := strings.Cut(text, "=")
		takesValue := strings.HasPrefix(text, "-X") && (IsGen(value) || slices.Contains(untargeted, name))
		if hasValue && IsTargetsOption(name) {
			o.Lists = append(o.Lists, TargetList{words[i], strings.Split(value, ",")})
		} else if takesValue && i+1 < len(words) {
			o.ToolOptions = append(o.ToolOptions, ToolOption{name, value, words[i], words[i+1]})
			i++
		}
	}
	return o
}

// IsGen reports whether a triple is spir64_gen, in its short or a long spelling.
func IsGen(triple string) bool {
	return triple == "spir64_gen" || strings.HasPrefix(triple, "spir64_gen-")
}

// IsIntelGPU reports whether an entry of -fsycl-targets stands for intel_gpu_* targets.
func IsIntelGPU(target string) bool {
	return strings.HasPrefix(target, devices.IntelGPUPrefix) || target == RunTargets
}

// NamesDevice reports whether the value has ocloc's -device.
func (p ToolOption) NamesDevice() bool {
	fields := strings.Fields(p.Value.Text)
	return slices.Contains(fields, "-device") || slices.Contains(fields, RunDevices)
}

// FirstGen returns the first word that names spir64_gen.
func (o Options) FirstGen() (word runline.Word, found bool) {
	for _, list := range o.Lists {
		if slices.ContainsFunc(list.Entries, IsGen) {
			return list.Word, true
		}
	}
	for _, passed := range o.ToolOptions {
		if IsGen(passed.Triple) {
			return passed.Option, true
		}
	}
	return word, false
}
