// Package sycl is the native form of the configuration of intel/llvm's end-to-end suite.
// From parameters, a toolchain, sycl-ls and the suite's own lit.cfg.py it works out a [Machine],
// which planning then only reads.
package sycl

import (
	_ "embed"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/sycl/revision"
)

//go:embed profile.toml
var builtinProfile []byte

// A Profile holds the built-in tables with a suite's additions.
type Profile struct {
	// These are as in [config.SYCL].
	Tools        []string          `toml:"tools"`
	FeatureTools []string          `toml:"feature_tools"`
	Directives   map[string]string `toml:"directives"`
	Probes       []config.Probe    `toml:"probes"`

	Flags         []string          `toml:"flags"`
	DeviceFlags   []string          `toml:"device_flags"`
	Targets       []Target          `toml:"targets"`
	Substitutions []SubstitutionRow `toml:"substitutions"`

	// Revision holds what the text of the suite's own Python files shows.
	Revision revision.Revision `toml:"-"`

	RunMarkers []string         `toml:"-"`
	Catalog    *devices.Catalog `toml:"-"`
	// BuildFeatures are the features that build-only can decide. A final * stands for any ending.
	BuildFeatures []string `toml:"-"`
	// RunFeatures are the global features that only a run on devices has.
	RunFeatures []string `toml:"-"`

	featureRows   []featureRow
	buildFeatures *nameSet
}

// A Target is something to build device code for.
type Target struct {
	Name     string   `toml:"name"`
	Triple   string   `toml:"triple"`
	Backends []string `toml:"backends"`
	// The target is part of sycl_build_targets=all if --print-targets prints Printed,
	// and the compiler finds all it needs for the options in Trial.
	Printed string `toml:"printed"`
	Trial   string `toml:"trial"`
}

// A SubstitutionRow is one line of the profile's table.
type SubstitutionRow struct {
	Key   string `toml:"key"`
	When  string `toml:"when"`
	Value string `toml:"value"`
	Tools bool   `toml:"tools"` // marks where in the order the tool names are substituted
}

// NewProfile returns the built-in tables extended by a suite's.
func NewProfile(extra config.SYCL) *Profile {
	p := &Profile{Catalog: devices.NewCatalog()}
	if err := toml.Unmarshal(builtinProfile, p); err != nil {
		panic(err)
	}
	p.Tools = append(p.Tools, extra.Tools...)
	p.FeatureTools = append(p.FeatureTools, extra.FeatureTools...)
	p.RunMarkers = append([]string{RunMarker, UnfilteredMarker, AuxMarker}, extra.RunMarkers...)
	maps.Copy(p.Directives, extra.Directives)
	for _, probe := range extra.Probes {
		isReplaced := func(builtin config.Probe) bool { return builtin.Feature == probe.Feature }
		p.Probes = append(slices.DeleteFunc(p.Probes, isReplaced), probe)
	}
	for name, aliases := range extra.Aliases {
		p.Catalog.Aliases[name] = append(p.Catalog.Aliases[name], aliases...)
	}
	for family, members := range extra.Families {
		p.Catalog.Families[family] = append(p.Catalog.Families[family], members...)
	}
	p.addFeatureRows(extra.BuildFeatures)
	return p
}

func (p *Profile) allTools() []string { return slices.Concat(p.Tools, p.FeatureTools) }
