// Package vocabulary knows which feature names exist on some machine, and which of them go together.
// A run sees one machine, where a misspelt name looks like any other absent feature.
package vocabulary

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/base/textmatch"

	"github.com/pelletier/go-toml/v2"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/sycl"
)

//go:embed vocabulary.toml
var builtin []byte

// builtinTables is the content of vocabulary.toml.
type builtinTables struct {
	Backends, Types, Host, Device []string
	Architectures, Aspects        []string
	NotGPUWords                   []string `toml:"not_gpu_words"`
	CPUNames                      []string `toml:"cpu_names"`
	Exclusive                     [][]string
	Implies                       map[string][]string
	Retired                       map[string]string
}

var tables = sync.OnceValue(func() *builtinTables {
	var t builtinTables
	if err := toml.Unmarshal(builtin, &t); err != nil {
		panic(err)
	}
	return &t
})

const (
	aspectPrefix       = "aspect-"
	architecturePrefix = "arch-"
	namePrefix         = "gpu-"
)

// A Vocabulary holds the names of one suite. It is safe for concurrent use.
type Vocabulary struct {
	catalog   *devices.Catalog // nil for a plain suite
	names     features.Set
	sorted    []string
	prefixes  []string // any ending makes a name
	perDevice features.Set
}

// New returns the names of a suite. The profile is nil for a plain one.
func New(profile *sycl.Profile, file *config.File) *Vocabulary {
	v := &Vocabulary{names: features.NewSet(), perDevice: features.NewSet()}
	v.add(slices.Concat(tables().Host, file.Features, file.Lint.KnownFeatures)...)
	if profile != nil {
		v.addSYCL(profile)
	}
	v.sorted = v.names.Sorted()
	return v
}

func (v *Vocabulary) add(names ...string) {
	for _, name := range names {
		if prefix, isPrefix := strings.CutSuffix(name, "*"); isPrefix {
			v.prefixes = append(v.prefixes, prefix)
		} else {
			v.names.Add(name)
		}
	}
}

func (v *Vocabulary) addSYCL(profile *sycl.Profile) {
	t := tables()
	catalog := profile.Catalog
	v.catalog = catalog
	v.perDevice.Add(slices.Concat(t.Backends, t.Types, t.Device)...)
	v.perDevice.Add(slices.Collect(maps.Keys(catalog.Families))...)
	v.perDevice.Add(slices.Collect(maps.Values(catalog.DeviceIDs))...)
	v.add(slices.Concat(v.perDevice.Sorted(), profile.RunFeatures, profile.BuildFeatures, profile.DeviceFlags)...)
	for prefix, names := range map[string][]string{
		"any-device-is-":   slices.Concat(t.Backends, t.Types),
		aspectPrefix:       t.Aspects,
		architecturePrefix: slices.AppendSeq(slices.Clone(t.Architectures), maps.Keys(catalog.Aliases)),
	} {
		for _, name := range names {
			v.names.Add(prefix + name)
		}
	}
	v.add(profile.ConfigFeatures()...)
}

// Has reports whether a plain name is among the known ones.
func (v *Vocabulary) Has(name string) bool {
	return v.names.Has(name) || textmatch.HasAnyPrefix(name, v.prefixes...)
}

// PerDevice reports whether a name, as an expression spells it, belongs to a device and not to the run.
func (v *Vocabulary) PerDevice(name string) bool {
	if v.perDevice.Has(name) {
		return true
	}
	return v.catalog != nil && textmatch.HasAnyPrefix(name, aspectPrefix, architecturePrefix, namePrefix, "sg-")
}
