package scriptcheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
)

// triples are the usual spellings of the targets that are not named after one GPU.
var triples = []string{
	"spir64", "spir64_gen", "spir64_x86_64", "spir64_fpga", "spir", "spirv32", "spirv64",
	"nvptx64-nvidia-cuda", "nvptx64", "nvptx-nvidia-cuda", "nvptx", "amdgcn-amd-amdhsa", "amdgcn", "native_cpu",
}

// optionalEnding matches what the long form of a triple adds, as in spir64_gen-unknown-unknown-sycldevice.
var optionalEnding = regexp.MustCompile(`(-unknown.*|-+sycldevice)$`)

// MisspeltTriples finds the slips in the triples of -fsycl-targets and of -X...=TRIPLE options. The compiler may
// well accept one: it reads spir64-x86_64 as spir64 from a vendor x86_64, and compiles nothing ahead of time.
func (s *Script) MisspeltTriples() (faults []Fault) {
	for _, step := range s.Steps {
		for _, command := range step.Commands {
			if command.Negated {
				continue
			}
			for _, word := range command.Words {
				for _, triple := range triplesIn(word.Text) {
					if meant := meantTriples(triple); len(meant) > 0 {
						message := fmt.Sprintf("misspelt triple %q%s", triple, diag.DidYouMean(meant))
						faults = addOnce(faults, Fault{MisspeltTriple, step.Line.Number, word, message})
					}
				}
			}
		}
	}
	return faults
}

func triplesIn(word string) []string {
	option, value, _ := strings.Cut(word, "=")
	if targetflags.IsTargetsOption(option) || strings.HasPrefix(option, "-Xsycl-target-") {
		return strings.Split(value, ",")
	}
	return nil
}

// meantTriples returns nil for a triple that is right, or that is too far from every known one to be a slip.
func meantTriples(triple string) []string {
	short := optionalEnding.ReplaceAllString(triple, "")
	if slices.Contains(triples, short) || strings.Contains(triple, "%") {
		return nil
	}
	if meant := withUsualSystem(short); meant != "" {
		return []string{meant}
	}
	underscored := strings.ReplaceAll(strings.ToLower(triple), "-", "_")
	switch {
	case strings.HasPrefix(underscored, "spir64_x"): // such as spir64-x86 and spir64_x64
		return []string{"spir64_x86_64"}
	case !strings.Contains(underscored, "_gpu_"):
		return diag.Typos(short, triples)
	case !strings.Contains(triple, "_gpu_"):
		return []string{underscored}
	}
	return nil // a GPU that e2elit does not know may be a new one, so only lint reports it
}

// withUsualSystem returns the known triple that has the same processor and vendor but another system, or "".
func withUsualSystem(triple string) string {
	parts := strings.Split(triple, "-")
	if len(parts) != 3 || parts[2] == "" {
		return ""
	}
	for _, known := range triples {
		if strings.HasPrefix(known, parts[0]+"-"+parts[1]+"-") {
			return known
		}
	}
	return ""
}
