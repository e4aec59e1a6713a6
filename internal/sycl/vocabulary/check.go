package vocabulary

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/sycl"
)

// A Kind says what an unknown name was meant to be.
type Kind string

// The kinds.
const (
	Feature      Kind = "feature"
	Aspect       Kind = "aspect"
	Architecture Kind = "architecture"
)

// An Unknown is a name that no machine has.
type Unknown struct {
	Kind    Kind
	Message string
	Retired bool // older suites had it
}

// Check returns nil if a name, as an expression spells it, can be available.
// The sets hold further names that a configuration or a device defines.
func (v *Vocabulary) Check(name string, defined ...features.Set) *Unknown {
	if strings.Contains(name, "{{") {
		return v.checkPattern(name, defined)
	}
	isDefined := slices.ContainsFunc(defined, func(set features.Set) bool { return set.Has(name) })
	if isDefined || v.Has(name) || v.IsDeviceName(name) {
		return nil
	}
	kind := v.kindOf(name)
	message := fmt.Sprintf("unknown %s %q", kind, name)
	if advice, retired := tables().Retired[name]; retired && v.catalog != nil {
		return &Unknown{Kind: kind, Message: message + "; the name is retired: " + advice, Retired: true}
	}
	return &Unknown{Kind: kind, Message: message + v.advice(name, defined)}
}

func (v *Vocabulary) kindOf(name string) Kind {
	switch {
	case v.catalog != nil && strings.HasPrefix(name, aspectPrefix):
		return Aspect
	case v.catalog != nil && strings.HasPrefix(name, architecturePrefix):
		return Architecture
	}
	return Feature
}

// replacement says what to write for an architecture's alias or family. Otherwise it is "".
func (v *Vocabulary) replacement(name string) string {
	if v.catalog == nil {
		return ""
	}
	architecture := strings.TrimPrefix(name, architecturePrefix)
	if canonical := v.catalog.Canonical(architecture); canonical != architecture {
		return "sycl-ls prints another name for it, so write " + architecturePrefix + canonical
	}
	if members := v.catalog.Groups[architecture]; members != nil {
		anyMember := architecturePrefix + strings.Join(members, " || "+architecturePrefix)
		return "only the compiler knows that family, so write " + anyMember
	}
	return ""
}

// advice returns the end of the message for an unknown name, or "".
func (v *Vocabulary) advice(name string, defined []features.Set) string {
	if replacement := v.replacement(name); replacement != "" {
		return "; " + replacement
	}
	for _, prefix := range []string{aspectPrefix, architecturePrefix, "target-"} {
		if v.names.Has(prefix + name) {
			return diag.DidYouMean([]string{prefix + name})
		}
	}
	known := slices.Clip(v.sorted)
	for _, set := range defined {
		known = append(known, set.Sorted()...)
	}
	if version := finalVersion.FindString(name); version != "" {
		for _, prefix := range v.prefixes {
			known = append(known, prefix+version)
		}
	}
	return diag.DidYouMean(diag.Typos(name, known))
}

// finalVersion matches the ending of a name such as cuda-ge-12, whose prefix takes any ending.
var finalVersion = regexp.MustCompile(`\d[\d.]*$`)

// checkPattern accepts a {{regex}} that matches a known name, or that could begin with a prefix that takes any ending.
func (v *Vocabulary) checkPattern(name string, defined []features.Set) *Unknown {
	head, _, _ := strings.Cut(name, "{{")
	prefixes := slices.Clip(v.prefixes)
	if v.catalog != nil {
		prefixes = append(prefixes, namePrefix)
	}
	for _, prefix := range prefixes {
		if strings.HasPrefix(head, prefix) || strings.HasPrefix(prefix, head) {
			return nil
		}
	}
	matches := func(set features.Set) bool { return sycl.MatchesAny(name, set) }
	if matches(v.names) || slices.ContainsFunc(defined, matches) {
		return nil
	}
	kind := v.kindOf(name)
	message := fmt.Sprintf("%s matches no known %s; a pattern has to match a whole name", name, kind)
	return &Unknown{Kind: kind, Message: message}
}

// deviceNameFeature is the form of a feature that is made from the name of a device or a platform.
var deviceNameFeature = regexp.MustCompile(`^gpu(-[a-z0-9]+)+$`)

// IsDeviceName reports whether a feature can come from the name of a device or a platform. No list has all of those.
func (v *Vocabulary) IsDeviceName(name string) bool {
	if v.catalog == nil || !strings.HasPrefix(name, namePrefix) || v.Has(name) {
		return false
	}
	_, retired := tables().Retired[name]
	// Intel's names all begin "Intel(R)", so any other gpu-intel-* is meant as a family.
	meantAsFamily := strings.HasPrefix(name, "gpu-intel-") && !strings.HasPrefix(name, "gpu-intel-r-")
	if retired || meantAsFamily || !deviceNameFeature.MatchString(name) {
		return false
	}
	misspeltFamily := diag.Nearest(name, slices.Collect(maps.Keys(v.catalog.Families))) != ""
	return !misspeltFamily
}

// NamesNoGPU reports whether a gpu-* feature comes from the name of a platform or a CPU.
func (v *Vocabulary) NamesNoGPU(name string) bool {
	isNotGPUWord := func(word string) bool { return slices.Contains(tables().NotGPUWords, word) }
	return v.IsDeviceName(name) && slices.ContainsFunc(strings.Split(name, "-"), isNotGPUWord)
}

// MatchesCPU reports whether a gpu-{{regex}} also matches a feature that comes from a CPU device's name.
func MatchesCPU(pattern string) bool {
	if !strings.HasPrefix(pattern, namePrefix) || !strings.Contains(pattern, "{{") {
		return false
	}
	return sycl.MatchesAny(pattern, features.NewSet(tables().CPUNames...))
}

// CheckTarget returns nil unless an entry of -fsycl-targets names a GPU architecture that does not exist.
func (v *Vocabulary) CheckTarget(target string) *Unknown {
	if !strings.Contains(target, "_gpu_") {
		return nil
	}
	if v.Has(architecturePrefix+v.catalog.Canonical(target)) || v.catalog.Groups[target] != nil {
		return nil
	}
	known := slices.Concat(tables().Architectures, slices.Sorted(maps.Keys(v.catalog.Aliases)))
	hint := diag.DidYouMean(diag.Typos(target, known))
	message := fmt.Sprintf("unknown architecture %q in -fsycl-targets%s", target, hint)
	return &Unknown{Kind: Architecture, Message: message}
}
