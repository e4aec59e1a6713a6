// Package inventory presents a machine's devices, for `e2elit devices`.
package inventory

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/sycl"
)

const formatVersion = 1

// An Inventory is what sycl-ls lists, and what the selectors resolve to.
type Inventory struct {
	FormatVersion int         `json:"format_version"`
	Devices       []Device    `json:"devices"`
	Selections    []Selection `json:"selections"`
	GPUAOTTarget  string      `json:"gpu_aot_target"`
}

// A Device is a listed device with its family features.
type Device struct {
	devices.Device
	Families []string `json:"families"`
}

// A Selection is one resolved selector, as tests see it.
type Selection struct {
	Selector      string                          `json:"selector"`
	Covers        []string                        `json:"covers"`
	Type          string                          `json:"type"`
	Target        string                          `json:"target"`
	Architecture  string                          `json:"architecture"`
	Families      []string                        `json:"families"`
	Aspects       []string                        `json:"aspects"`
	SubGroupSizes []int                           `json:"sub_group_sizes"`
	IntelDrivers  map[devices.DriverFormat]string `json:"intel_drivers,omitempty"`
	Features      []string                        `json:"features"`
	Caveat        string                          `json:"caveat,omitempty"`
}

// Of describes a machine.
func Of(m *sycl.Machine) *Inventory {
	inventory := &Inventory{
		FormatVersion: formatVersion,
		Devices:       []Device{},
		Selections:    []Selection{},
		GPUAOTTarget:  m.Values["gpu_aot_target"],
	}
	catalog := m.Profile.Catalog
	for _, d := range m.Listed {
		inventory.Devices = append(inventory.Devices, Device{d, catalog.FamiliesOf(d.Architecture)})
	}
	for _, d := range m.Devices {
		inventory.Selections = append(inventory.Selections, newSelection(m, d))
	}
	return inventory
}

func newSelection(m *sycl.Machine, d *sycl.Device) Selection {
	s := Selection{
		Selector:      d.Name,
		Type:          d.Type(),
		Target:        d.Target,
		Architecture:  d.Architecture(),
		Families:      m.Profile.Catalog.FamiliesOf(d.Architecture()),
		Aspects:       d.Aspects(),
		SubGroupSizes: d.SubGroupSizes(),
		IntelDrivers:  d.Drivers,
		Features:      m.FeaturesOfDevice(d),
		Caveat:        d.Caveat(),
	}
	for _, unit := range d.Devices {
		s.Covers = append(s.Covers, unit.String())
	}
	return s
}

// WriteText prints a table of the devices, and a block for each selection.
func (i *Inventory) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "DEVICE\tTYPE\tARCHITECTURE\tDRIVER\tNAME")
	for _, d := range i.Devices {
		architecture := cmp.Or(d.Architecture, "unknown")
		fmt.Fprintf(out, "%s:%d\t%s\t%s\t%s\t%s\n", d.Backend, d.Index, d.Type, architecture, d.Driver, d.Name)
	}
	for _, s := range i.Selections {
		writeSelection(out, s)
	}
	fmt.Fprintf(out, "\ngpu_aot_target: %s\n", i.GPUAOTTarget)
	return out.Flush()
}

func writeSelection(out io.Writer, s Selection) {
	var drivers, sizes []string
	for _, format := range slices.Sorted(maps.Keys(s.IntelDrivers)) {
		drivers = append(drivers, fmt.Sprintf("%s: %s", format, s.IntelDrivers[format]))
	}
	for _, size := range s.SubGroupSizes {
		sizes = append(sizes, strconv.Itoa(size))
	}
	others := slices.DeleteFunc(slices.Clone(s.Features), func(name string) bool {
		return strings.HasPrefix(name, "aspect-") || strings.HasPrefix(name, "sg-")
	})
	fmt.Fprintf(out, "\n%s\n", s.Selector)
	writeRow(out, "covers", s.Covers)
	writeRow(out, "architecture", []string{cmp.Or(s.Architecture, "unknown or mixed")})
	writeRow(out, "family", s.Families)
	writeRow(out, "Intel driver", drivers)
	writeRow(out, "sub-group sizes", sizes)
	writeRow(out, "aspects", s.Aspects)
	writeRow(out, "other features", others)
}

// writeRow wraps the items over as many lines as they need. Without items, it prints nothing.
func writeRow(out io.Writer, label string, items []string) {
	const width = 80
	for len(items) > 0 {
		line := items[0]
		items = items[1:]
		for len(items) > 0 && len(line)+len(items[0]) < width {
			line += " " + items[0]
			items = items[1:]
		}
		fmt.Fprintf(out, "  %s\t%s\n", label, line)
		label = ""
	}
}
