package sycl

import (
	"slices"
	"testing"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/testkit/faketool"
	"github.com/e2elit/e2elit/substitutions"
)

func describeSpecs(t *testing.T, params map[string]string, specs ...string) *Machine {
	t.Helper()
	var listing []devices.Device
	var err error
	if len(specs) > 0 {
		if listing, err = devices.Parse(faketool.Listing(specs...)); err != nil {
			t.Fatal(err)
		}
	}
	m, err := Describe(Inputs{Params: params, File: &config.File{}, Base: config.Default(nil, nil), Log: diag.Discard()}, listing)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSavedMachineLeavesOpenOnlyWhatALiveOneMightHave(t *testing.T) {
	m := describeSpecs(t, map[string]string{"test-preview-mode": "False"}, "cuda:gpu")
	for _, name := range []string{"zstd", "ocloc", "linux", "windows", "sycl-jit", "cuda-ge-12", "level-zero-headers-ge-1.9", "{{.*}}_dev_kit"} {
		if !m.Unknown(name) {
			t.Errorf("%s should be unknown", name)
		}
	}
	for _, name := range []string{"made-up", "pdtracker", "aspect-fp64", "opencl-cpu-rt", "run-mode", "preview-breaking-changes-supported", "arch-{{.*}}"} {
		if m.Unknown(name) {
			t.Errorf("%s should be known", name)
		}
	}
	if describeSpecs(t, nil, "opencl:cpu").Unknown("cuda-ge-12") {
		t.Error("a machine without an NVIDIA target never looks for CUDA")
	}
}

func TestMachineWithoutAListingDefinesEverySubstitution(t *testing.T) {
	m, dir := describeSpecs(t, nil), config.Default(nil, nil)
	m.Configure(dir)
	keys := substitutions.NewTable(dir.Substitutions).Keys()
	for _, row := range m.Profile.Substitutions {
		if wanted := !row.Tools && row.When != "compatibility_testing"; slices.Contains(keys, row.Key) != wanted && row.Key != "%clangxx" {
			t.Errorf("%q: defined should be %v", row.Key, wanted)
		}
	}
	if len(m.Devices) > 0 {
		t.Errorf("it has the devices %v", m.Devices)
	}
}
