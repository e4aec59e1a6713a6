package targetflags

import (
	"strings"
	"testing"

	"github.com/e2elit/e2elit/devices"
)

func TestArchitecturesOfOclocDevices(t *testing.T) {
	catalog := devices.NewCatalog()
	for device, want := range map[string]string{
		"PVC":        "pvc",
		"12.60.7":    "pvc",
		"12.55.0":    "acm_g10",
		"pvc-xt-c0":  "pvc",
		"dg2-g11-b1": "acm_g11",
		"ats-m150":   "acm_g10",
		"dg2":        "acm_g10 acm_g11 acm_g12",
		"xe-hpg":     "acm_g10 acm_g11 acm_g12",
		"gen12lp":    "adl_n adl_p adl_s dg1 rkl tgllp",
		"xe2":        "bmg_g21 bmg_g31 lnl_m",
		"*":          "",
		"tgllp:pvc":  "",
		"0x0bd5":     "",
		"%{device}":  "",
	} {
		got := strings.Join(ArchitecturesOf(device, catalog), " ")
		if got = strings.ReplaceAll(got, devices.IntelGPUPrefix, ""); got != want {
			t.Errorf("%s: got %q, want %q", device, got, want)
		}
	}
}
