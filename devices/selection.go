package devices

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
)

// A Selection is what one selector covers. A test runs once for it, on whichever of its
// devices the runtime picks, so it can count only on what they have in common.
type Selection struct {
	Selector Selector // with an architecture replaced by the device's number
	Written  Selector // as it was given
	Devices  []Device // the other methods need at least one

	catalog *Catalog
}

// Type returns "cpu" or "gpu", however the selector was written.
func (s Selection) Type() string { return s.Devices[0].Type }

// Architecture returns the architecture of all the devices, or "" if they differ or it is unknown.
func (s Selection) Architecture() string {
	architecture := s.Devices[0].Architecture
	if slices.ContainsFunc(s.Devices, func(d Device) bool { return d.Architecture != architecture }) {
		return ""
	}
	return architecture
}

// Aspects returns the aspects that all the devices have.
func (s Selection) Aspects() []string {
	return common(s.Devices, func(d Device) []string { return d.Aspects })
}

// SubGroupSizes returns the sub-group sizes that all the devices have.
func (s Selection) SubGroupSizes() []int {
	return common(s.Devices, func(d Device) []int { return d.SubGroupSizes })
}

func common[T comparable](list []Device, of func(Device) []T) []T {
	return slices.DeleteFunc(slices.Clone(of(list[0])), func(item T) bool {
		return slices.ContainsFunc(list, func(d Device) bool { return !slices.Contains(of(d), item) })
	})
}

var nonAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

// Features returns the features that come from the devices, without those of the host and toolchain.
func (s Selection) Features() features.Set {
	set := features.NewSet(s.Selector.Backend, s.Type())
	for _, aspect := range s.Aspects() {
		set.Add("aspect-" + aspect)
	}
	for _, size := range s.SubGroupSizes() {
		set.Add(fmt.Sprint("sg-", size))
	}
	if architecture := s.Architecture(); architecture != "" {
		set.Add(architecturePrefix + architecture)
		set.Add(s.catalog.FamiliesOf(architecture)...)
	}
	usesV2Adapter := s.Selector.Adapter == "v2"
	for _, d := range s.Devices {
		// Platforms and CPUs give "gpu-" names too; suites may rely on it.
		for _, name := range []string{d.Platform, d.Name} {
			set.Add("gpu-" + strings.Trim(nonAlphanumeric.ReplaceAllString(strings.ToLower(name), "-"), "-"))
		}
		if feature, ok := s.catalog.DeviceIDs[d.DeviceID]; ok {
			set.Add(feature)
		}
		usesV2Adapter = usesV2Adapter || s.Selector.Adapter == "" && strings.Contains(d.Platform, "Level-Zero V2")
	}
	if usesV2Adapter {
		set.Add("level_zero_v2_adapter")
	}
	return set
}

// Caveat says what tests lose because the devices differ or their architecture is unknown. It is "" if nothing.
func (s Selection) Caveat() string {
	shared := s.Aspects()
	var lost, names, selectors []string
	for _, d := range s.Devices {
		for _, aspect := range d.Aspects {
			if !slices.Contains(shared, aspect) && !slices.Contains(lost, aspect) {
				lost = append(lost, aspect)
			}
		}
		names = append(names, d.String())
		selectors = append(selectors, s.selectorFor(d))
	}
	anyKnown := slices.ContainsFunc(s.Devices, func(d Device) bool { return d.Architecture != "" })
	var losses []string
	if len(lost) > 0 {
		losses = append(losses, "the aspects "+strings.Join(lost, ", "))
	}
	if anyKnown && s.Architecture() == "" {
		losses = append(losses, "every arch-* and family feature")
	}
	switch {
	case len(losses) > 0:
		return fmt.Sprintf("%s covers unlike devices: %s.\n  Tests lose %s.\n"+
			"  To test each as it is: --param sycl_devices='%s'",
			s.Selector, strings.Join(names, ", "), strings.Join(losses, ", and "),
			strings.Join(distinct(selectors), ";"))
	case !anyKnown:
		return fmt.Sprintf("sycl-ls does not know the architecture of %s, so it has no arch-* or family feature",
			s.Selector)
	}
	return ""
}

func (s Selection) selectorFor(d Device) string {
	s.Selector.Which = architecturePrefix + d.Architecture
	if d.Architecture == "" {
		s.Selector.Which = fmt.Sprint(d.Index)
	}
	return s.Selector.String()
}

func distinct(list []string) (kept []string) {
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// checkComplete refuses a device that would silently lack every aspect or size.
func (s Selection) checkComplete() error {
	for _, d := range s.Devices {
		if !d.Described() {
			return fmt.Errorf("sycl-ls printed no aspects or no sub-group sizes for %s; its output may be cut short", d)
		}
	}
	return nil
}
