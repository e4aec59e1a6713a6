package devices

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

//go:embed catalog.toml
var builtinCatalog []byte

// A Catalog holds what cannot be learnt from sycl-ls. Callers may add to its tables.
type Catalog struct {
	// Aliases gives the other names of each architecture, by the name that sycl-ls prints.
	Aliases map[string][]string `toml:"aliases"`
	// Families gives the architectures that have a feature such as gpu-intel-dg2.
	Families map[string][]string `toml:"families"`
	// Groups gives the architectures that a compiler's name such as intel_gpu_dg2 stands for.
	Groups map[string][]string `toml:"groups"`
	// Compatible gives the other architectures whose driver loads the machine code of an architecture.
	Compatible map[string][]string `toml:"compatible"`
	// DeviceIDs gives a feature for a decimal PCI device ID.
	DeviceIDs map[string]string `toml:"device_ids"`
}

// NewCatalog returns a fresh copy of the built-in tables.
func NewCatalog() *Catalog {
	var c Catalog
	if err := toml.Unmarshal(builtinCatalog, &c); err != nil {
		panic(err)
	}
	return &c
}

// Canonical returns the name that sycl-ls prints for an architecture. A name that is no alias stays as it is.
func (c *Catalog) Canonical(architecture string) string {
	for canonical, aliases := range c.Aliases {
		if slices.Contains(aliases, architecture) {
			return canonical
		}
	}
	return architecture
}

// FamiliesOf returns the family features of an architecture.
func (c *Catalog) FamiliesOf(architecture string) []string {
	canonical := c.Canonical(architecture)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Families)), func(family string) bool {
		return !slices.ContainsFunc(c.Families[family], func(member string) bool {
			return member == canonical || slices.Contains(c.Aliases[canonical], member)
		})
	})
}

// IntelGPUPrefix begins the name of every Intel GPU architecture.
const IntelGPUPrefix = "intel_gpu_"

// Distinct keeps the first spelling of each architecture in a list of -fsycl-targets entries.
// Given two aliases, the compiler would build the same image twice.
func (c *Catalog) Distinct(targets []string) (kept []string) {
	seen := map[string]bool{}
	for _, target := range targets {
		if canonical := c.Canonical(target); !seen[canonical] {
			seen[canonical] = true
			kept = append(kept, target)
		}
	}
	return kept
}

// AOTTargets returns the Intel GPU architectures of the selections, in order and each once.
// That is the default of the parameter gpu_aot_target.
func (c *Catalog) AOTTargets(selections []Selection) []string {
	var targets []string
	for _, selection := range selections {
		for _, d := range selection.Devices {
			if strings.HasPrefix(d.Architecture, IntelGPUPrefix) {
				targets = append(targets, d.Architecture)
			}
		}
	}
	return c.Distinct(targets)
}
