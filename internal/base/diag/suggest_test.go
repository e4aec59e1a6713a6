package diag

import (
	"slices"
	"testing"
)

func TestTypos(t *testing.T) {
	known := []string{
		"gpu-intel-gen11", "gpu-intel-gen12", "arch-intel_gpu_pvc", "level_zero", "linux", "hip", "hip_dev_kit", "O0",
		"aspect-usm_shared_allocations", "sg-16", "sg-32",
	}
	for name, want := range map[string][]string{
		"gpu-intel-gen1":                {"gpu-intel-gen11", "gpu-intel-gen12"},
		"arch-intel_gpu_pcv":            {"arch-intel_gpu_pvc"},
		"Level-Zero":                    {"level_zero"},
		"levelzero":                     {"level_zero"},
		"linx":                          {"linux"},
		"aspect-usm_shared_alocation":   {"aspect-usm_shared_allocations"},
		"gpu-intel-gen9":                nil,
		"arch-intel_gpu_xyz":            nil,
		"ocl_dev_kit":                   nil,
		"aspect-usm_pinned_allocations": nil,
		"sg16":                          {"sg-16"},
		"sg-12":                         nil,
		"O2":                            nil,
	} {
		if got := Typos(name, known); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestHintListsEquallyNearNames(t *testing.T) {
	got := Hint("bart", []string{"bar", "start", "cart", "bar", "barn"})
	if want := `; did you mean "bar", "cart" or "barn"?`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
