// Package environ builds the environments that programs run in.
package environ

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Map is an environment by name.
type Map map[string]string

// Canonical returns the spelling under which a variable is stored. Windows ignores case.
func Canonical(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Set gives a variable a value.
func (m Map) Set(name, value string) { m[Canonical(name)] = value }

// UnmarshalJSON stores each name in its canonical spelling. Of two spellings the non-canonical one wins,
// because a configuration adds it to an environment that had only canonical names.
func (m *Map) UnmarshalJSON(data []byte) error {
	var given map[string]string
	if err := json.Unmarshal(data, &given); err != nil {
		return err
	}
	*m = make(Map, len(given))
	for _, name := range slices.Sorted(maps.Keys(given)) { // capitals sort first
		m.Set(name, given[name])
	}
	return nil
}

// Inherit copies the named variables of this process, unless they are empty.
func (m Map) Inherit(names ...string) {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			m.Set(name, value)
		}
	}
}

// Prepend puts directories in front of a path list, in the given order, and removes their duplicates.
func (m Map) Prepend(name string, dirs ...string) {
	var list []string
	for _, dir := range dirs {
		if dir != "" && !slices.Contains(list, filepath.Clean(dir)) {
			list = append(list, filepath.Clean(dir))
		}
	}
	if len(list) == 0 {
		return
	}
	name = Canonical(name)
	older := slices.DeleteFunc(filepath.SplitList(m[name]), func(dir string) bool { return slices.Contains(list, dir) })
	m[name] = strings.Join(append(list, older...), string(os.PathListSeparator))
}

// List returns the variables as sorted NAME=value strings.
func (m Map) List() []string {
	list := make([]string, 0, len(m))
	for name, value := range m {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

// With returns a copy of a NAME=value list with some variables set or replaced.
func With(list []string, variables ...string) []string {
	list = slices.Clone(list)
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		list = slices.DeleteFunc(list, func(older string) bool { return defines(older, name) })
		list = append(list, variable)
	}
	return list
}

// Without returns a copy of a NAME=value list that lacks one variable.
func Without(list []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(variable string) bool { return defines(variable, name) })
}

// Lookup returns the value of a variable in a NAME=value list. The last mention counts.
func Lookup(list []string, name string) (value string, found bool) {
	for _, variable := range slices.Backward(list) {
		if defines(variable, name) {
			_, value, _ = strings.Cut(variable, "=")
			return value, true
		}
	}
	return "", false
}

func defines(variable, name string) bool {
	defined, _, _ := strings.Cut(variable, "=")
	return Canonical(defined) == Canonical(name)
}
