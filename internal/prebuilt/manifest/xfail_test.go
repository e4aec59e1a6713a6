package manifest

import (
	"slices"
	"testing"
)

func TestOlderRecordsShowTheTargetsThatXFailLeftOut(t *testing.T) {
	const start = "it was UNSUPPORTED in build-only: "
	const skips = " holds, which among several candidates means skipping (a.cpp:1)"
	for reason, want := range map[string][]string{
		"spir, nvidia, amd: XFAIL: *" + skips:                                           {"spir", "nvidia", "amd"},
		"spir: XFAIL: target-spir" + skips + "; amd: XFAIL: !cuda" + skips:              {"spir", "amd"},
		"spir: UNSUPPORTED: target-spir holds (a.cpp:2); nvidia, amd: XFAIL: *" + skips: {"nvidia", "amd"},
		"spir, amd: REQUIRES: run-mode does not hold (a.cpp:1)":                         nil,
	} {
		record := Test{Reason: start + reason}
		if got := record.TargetsLeftOutByXFail(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", reason, got, want)
		}
	}
}
