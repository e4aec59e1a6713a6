package targetflags

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
)

var toTargetSpelling = strings.NewReplacer("-", "_", ".", "_")

// oclocNames holds the devices that ocloc knows under another name than the compiler's target.
var oclocNames = map[string]string{
	"mtl_p": "mtl_h", "xe_lpgplus_b0": "arl_h", "pvc_xt_c0_vg": "pvc_vg",
	"ats_m150": "acm_g10", "ats_m75": "acm_g11", "rpl_p": "adl_p",
}

// TargetOf spells one of ocloc's devices as an intel_gpu_* target, which may not exist.
func TargetOf(device string) string {
	name := toTargetSpelling.Replace(strings.ToLower(device))
	return devices.IntelGPUPrefix + cmp.Or(oclocNames[name], name)
}

// oclocReleases gives the beginnings of the version numbers of the GPUs in each of ocloc's releases and families.
var oclocReleases = map[string][]string{
	"gen8":       {"8"},
	"gen9":       {"9"},
	"gen11":      {"11"},
	"gen12lp":    xeLP,
	"xe_lp":      xeLP,
	"xe_hpg":     {"12_55", "12_56", "12_57"},
	"xe_hpc":     {"12_60"},
	"xe_hpc_vg":  {"12_61"},
	"xe_lpg":     {"12_70", "12_71"},
	"xe_lpgplus": {"12_74"},
	"xe":         {"12"},
	"xe2_hpg":    {"20_1", "20_2"},
	"xe2_lpg":    {"20_4"},
	"xe2":        {"20"},
	"xe3_lpg":    {"30"},
	"xe3":        {"30"},
}

var xeLP = []string{"12_0", "12_1", "12_2", "12_3", "12_4", "12_10"}

var (
	// versionNumber has the architecture and the release of a number such as 12.55.8 as its group.
	versionNumber = regexp.MustCompile(`^(\d+_\d+)_\d+$`)
	stepping      = regexp.MustCompile(`(_x[lt])?_[a-c]\d$`)
)

// ArchitecturesOf returns the architectures, as sycl-ls prints them, that one of ocloc's devices stands for.
// It returns nil if it cannot tell, as for *, a range or a PCI ID.
func ArchitecturesOf(device string, catalog *devices.Catalog) (architectures []string) {
	target := stepping.ReplaceAllString(TargetOf(device), "")
	if members := catalog.Groups[target]; members != nil {
		return members
	}
	if canonical := catalog.Canonical(target); catalog.Aliases[canonical] != nil {
		return []string{canonical}
	}
	name := strings.TrimPrefix(target, devices.IntelGPUPrefix)
	versions := oclocReleases[name]
	if number := versionNumber.FindStringSubmatch(name); number != nil {
		versions = number[1:]
	}
	for architecture, aliases := range catalog.Aliases {
		for _, version := range versions {
			prefix := devices.IntelGPUPrefix + version + "_"
			if slices.ContainsFunc(aliases, func(alias string) bool { return strings.HasPrefix(alias, prefix) }) {
				architectures = append(architectures, architecture)
			}
		}
	}
	slices.Sort(architectures)
	return architectures
}

// GenDevices returns the entries of every -device list that the command passes to ocloc for spir64_gen.
func (o Options) GenDevices() (names []string) {
	for _, passed := range o.ToolOptions {
		if passed.Triple != "" && !IsGen(passed.Triple) {
			continue
		}
		fields := strings.Fields(passed.Value.Text)
		for i := 1; i < len(fields); i++ {
			if fields[i-1] == "-device" {
				names = append(names, strings.Split(strings.Trim(fields[i], `"'\`), ",")...)
			}
		}
	}
	return names
}
