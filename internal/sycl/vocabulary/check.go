package vocabulary

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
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
}

// Check returns nil if a name, as an expression spells it, can be available.
// The sets hold further names that a configuration or a device defines.
func (v *Vocabulary) Check(name string, defined ...features.Set) *Unknown {
	if strings.Contains(name, "{{") {
		return v.checkPattern(name, defined)
	}
	if v.Has(name) || v.IsDeviceName(name) || slices.ContainsFunc(defined, func(set features.Set) bool { return set.Has(name) }) {
		return nil
	}
	kind := v.kindOf(name)
	return &Unknown{kind, fmt.Sprintf("unknown %s %q%s", kind, name, v.advice(name, defined))}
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

func (v *Vocabulary) advice(name string, defined []features.Set) string {
	if v.catalog != nil {
		architecture := strings.TrimPrefix(name, architecturePrefix)
		if advice, retired := data().Retired[name]; retired {
			return "; " + advice
		} else if canonical := v.catalog.Canonical(architecture); canonical != architecture {
			return "; sycl-ls prints another name for it, so write " + architecturePrefix + canonical
		} else if members := v.catalog.Groups[architecture]; members != nil {
			return "; only the compiler knows that family, so write " + architecturePrefix + strings.Join(members, " || "+architecturePrefix)
		}
	}
	for _, prefix := range []string{aspectPrefix, architecturePrefix, "target-"} {
		if v.names.Has(prefix + name) {
			return fmt.Sprintf("; did you mean %q?", prefix+name)
		}
	}
	known := slices.Clip(v.sorted)
	for _, set := range defined {
		known = append(known, set.Sorted()...)
	}
	return diag.Hint(name, known)
}

// checkPattern passes a {{regex}} that matches a known name, or begins like one whose ending is free.
func (v *Vocabulary) checkPattern(name string, defined []features.Set) *Unknown {
	head, _, _ := strings.Cut(name, "{{")
	open := slices.Clip(v.prefixes)
	if v.catalog != nil {
		open = append(open, namePrefix)
	}
	if slices.ContainsFunc(open, func(prefix string) bool { return strings.HasPrefix(head, prefix) || strings.HasPrefix(prefix, head) }) ||
		matchesAny(name, v.names) || slices.ContainsFunc(defined, func(set features.Set) bool { return matchesAny(name, set) }) {
		return nil
	}
	kind := v.kindOf(name)
	return &Unknown{kind, fmt.Sprintf("%s matches no known %s; a pattern has to match a whole name", name, kind)}
}

func matchesAny(pattern string, names features.Set) bool {
	expr, err := features.Parse(pattern)
	if err != nil {
		return false
	}
	matches, _ := expr.Eval(names) // a pattern that takes too long matches nothing
	return matches
}

var slug = regexp.MustCompile(`^gpu(-[a-z0-9]+)+$`)

// IsDeviceName reports whether a name can be made from that of a device or platform, which no list could hold.
// Intel's all begin "Intel(R)", so any other gpu-intel-* is meant as a family.
func (v *Vocabulary) IsDeviceName(name string) bool {
	_, retired := data().Retired[name]
	meantAsFamily := strings.HasPrefix(name, "gpu-intel-") && !strings.HasPrefix(name, "gpu-intel-r-")
	return v.catalog != nil && strings.HasPrefix(name, namePrefix) && !retired && !meantAsFamily && !v.Has(name) && slug.MatchString(name) &&
		diag.Nearest(name, slices.Collect(maps.Keys(v.catalog.Families))) == ""
}

// NamesNoGPU reports whether a name feature is that of a platform or a CPU.
func (v *Vocabulary) NamesNoGPU(name string) bool {
	return v.IsDeviceName(name) && slices.ContainsFunc(strings.Split(name, "-"), func(word string) bool { return slices.Contains(data().NotGPUWords, word) })
}

// MatchesCPU reports whether a gpu-{{regex}} also matches a name feature of a CPU device.
func MatchesCPU(pattern string) bool {
	return strings.HasPrefix(pattern, namePrefix) && strings.Contains(pattern, "{{") && matchesAny(pattern, features.NewSet(data().CPUNames...))
}

// CheckTarget returns nil unless an entry of -fsycl-targets names a GPU architecture that does not exist.
func (v *Vocabulary) CheckTarget(target string) *Unknown {
	if !strings.Contains(target, "_gpu_") || v.Has(architecturePrefix+v.catalog.Canonical(target)) || v.catalog.Groups[target] != nil {
		return nil
	}
	known := slices.Concat(data().Architectures, slices.Sorted(maps.Keys(v.catalog.Aliases)))
	return &Unknown{Architecture, fmt.Sprintf("unknown architecture %q in -fsycl-targets%s", target, diag.Hint(target, known))}
}
