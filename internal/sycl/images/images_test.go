package images

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/devices"
)

func TestIntelGPUsThatRunAnImage(t *testing.T) {
	catalog := devices.NewCatalog()
	runners := func(set Set) string {
		architectures := slices.DeleteFunc(slices.Sorted(maps.Keys(catalog.Aliases)), func(name string) bool {
			return !set.RunsOn(intelGPU(name))
		})
		return strings.ReplaceAll(strings.Join(architectures, " "), devices.IntelGPUPrefix, "")
	}
	for _, c := range []struct{ name, asTarget, asOclocDevice string }{
		{"pvc", "pvc", "pvc"},
		{"dg2_g10", "acm_g10", "acm_g10 acm_g11 acm_g12"},
		{"acm_g11", "acm_g11", "acm_g11"},
		{"mtl_u", "mtl_u", "mtl_h mtl_u"},
		{"20_1_4", "bmg_g21", "bmg_g21 bmg_g31 lnl_m"},
		{"lnl_m", "lnl_m", "lnl_m"},
		{"bmg", "bmg_g21 bmg_g31 lnl_m", "bmg_g21 bmg_g31 lnl_m"},
		{"ptl", "nvl_s nvl_u ptl_h ptl_u wcl", "nvl_s nvl_u ptl_h ptl_u wcl"},
	} {
		if got := runners(OfTarget(devices.IntelGPUPrefix+c.name, catalog)); got != c.asTarget {
			t.Errorf("intel_gpu_%s runs on %s, want %s", c.name, got, c.asTarget)
		}
		if got := runners(OfOclocDevices([]string{c.name}, catalog)); got != c.asOclocDevice {
			t.Errorf("-device %s runs on %s, want %s", c.name, got, c.asOclocDevice)
		}
	}
}
