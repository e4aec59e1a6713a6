package devices

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
)

// backendTypes holds the device types that tests can run on, by backend.
var backendTypes = map[string][]string{
	"opencl":     {"cpu", "gpu"},
	"level_zero": {"gpu"},
	"cuda":       {"gpu"},
	"hip":        {"gpu"},
	"native_cpu": {"cpu"},
	"offload":    {"gpu"},
}

const architecturePrefix = "arch-"

// A Selector names devices, as in "opencl:cpu", "level_zero_v2:1" or "level_zero:arch-intel_gpu_pvc".
type Selector struct {
	Backend string // without the adapter's suffix
	Adapter string // "v1" or "v2" if the Level Zero adapter is pinned
	Which   string // a type, a number, or "arch-" and an architecture
}

// ParseSelectors reads a list separated by semicolons. For "all" it returns none.
func ParseSelectors(list string) ([]Selector, error) {
	var selectors []Selector
	items := strings.FieldsFunc(list, func(c rune) bool { return c == ';' || c == ' ' })
	if len(items) == 0 {
		return nil, fmt.Errorf("%q names no device; try all or opencl:cpu", list)
	}
	if len(items) == 1 && items[0] == "all" {
		return nil, nil
	}
	for _, item := range items {
		selector, err := parseSelector(item)
		if err != nil {
			return nil, fmt.Errorf("selector %q: %w", item, err)
		}
		selectors = append(selectors, selector)
	}
	return selectors, nil
}

func parseSelector(text string) (Selector, error) {
	backend, which, found := strings.Cut(text, ":")
	s := Selector{Backend: backend, Which: which}
	if backend == "level_zero_v1" || backend == "level_zero_v2" {
		s.Backend = "level_zero"
		s.Adapter = strings.TrimPrefix(backend, "level_zero_")
	}
	types, known := backendTypes[s.Backend]
	_, numberErr := strconv.ParseUint(which, 10, 16)
	switch {
	case !found:
		return s, fmt.Errorf("write backend:type, backend:N or backend:%sNAME, separated by semicolons, or all alone",
			architecturePrefix)
	case !known:
		backends := slices.Sorted(maps.Keys(backendTypes))
		return s, fmt.Errorf("the backends are %s%s", strings.Join(backends, ", "), diag.Hint(backend, backends))
	case numberErr != nil && s.architecture() == "" && !slices.Contains(types, which):
		return s, fmt.Errorf("after %s: comes %s, a number or %sNAME",
			backend, strings.Join(types, ", "), architecturePrefix)
	}
	return s, nil
}

// String returns the selector as users write it.
func (s Selector) String() string {
	if s.Adapter != "" {
		return s.Backend + "_" + s.Adapter + ":" + s.Which
	}
	return s.Filter()
}

// Filter returns the selector as ONEAPI_DEVICE_SELECTOR spells it, which knows no adapters.
func (s Selector) Filter() string { return s.Backend + ":" + s.Which }

// AdapterVariables returns the NAME=value strings that pin the adapter, if the selector does.
func (s Selector) AdapterVariables() []string {
	switch s.Adapter {
	case "v1":
		return []string{"UR_LOADER_USE_LEVEL_ZERO_V2=0"}
	case "v2":
		return []string{"UR_LOADER_USE_LEVEL_ZERO_V2=1"}
	}
	return nil
}

func (s Selector) architecture() string {
	if name, ok := strings.CutPrefix(s.Which, architecturePrefix); ok {
		return name
	}
	return ""
}
