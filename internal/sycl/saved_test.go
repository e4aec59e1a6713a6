package sycl

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/testkit/faketool"
	"github.com/e2elit/e2elit/substitutions"
)

func describeSpecs(t *testing.T, params map[string]string, specs ...string) *Machine {
	t.Helper()
	var listing []devices.Device
	if len(specs) > 0 {
		var err error
		listing, err = devices.Parse(faketool.Listing(specs...))
		if err != nil {
			t.Fatal(err)
		}
	}
	in := Inputs{Params: params, File: &config.File{}, Base: config.Default(nil, nil), Log: diag.Discard()}
	m, err := Describe(in, listing)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSavedMachineLeavesOpenOnlyWhatALiveOneMightHave(t *testing.T) {
	m := describeSpecs(t, map[string]string{"test-preview-mode": "False"}, "cuda:gpu")
	for _, name := range []string{
		"zstd", "ocloc", "linux", "windows", "sycl-jit", "cuda-ge-12", "level-zero-headers-ge-1.9", "{{.*}}_dev_kit",
	} {
		if !m.Unknown(name) {
			t.Errorf("%s should be unknown", name)
		}
	}
	for _, name := range []string{
		"made-up", "pdtracker", "aspect-fp64", "opencl-cpu-rt", "run-mode", "preview-breaking-changes-supported",
		"arch-{{.*}}",
	} {
		if m.Unknown(name) {
			t.Errorf("%s should be known", name)
		}
	}
	if describeSpecs(t, nil, "opencl:cpu").Unknown("cuda-ge-12") {
		t.Error("a machine without an NVIDIA target never looks for CUDA")
	}
}

func TestSubstitutionsOfASavedMachine(t *testing.T) {
	if onWindows {
		t.Skip("the expected paths are POSIX ones")
	}
	windows := map[string]string{SystemParameter: "windows"}
	for _, c := range []struct {
		params    map[string]string
		key, want string
	}{
		// A live machine defines these only if it has the SDK.
		{nil, "%xptifw_dispatcher", "/tc/lib/libxptifw.so"},
		{nil, "%opencl_lib", "-L -lOpenCL"},
		{nil, "%link-directx", "-ld3d11 -ld3d12 -ldxgi -ldxguid -ld3dcompiler"},
		// What the parameters decide still selects the value.
		{nil, "%obj_ext", ".o"},
		{windows, "%obj_ext", ".obj"},
		{nil, "%clangxx", "/tc/bin/clang++ -Werror"},
		{nil, "%clang", "%clang"},
		{map[string]string{"compatibility_testing": "True"}, "%clang", "true"},
		{map[string]string{"compatibility_testing": "True"}, "%clangxx", "true"},
	} {
		params := map[string]string{"dpcpp_compiler": "/tc/bin/clang++"}
		maps.Copy(params, c.params)
		dir := config.Default(nil, nil)
		describeSpecs(t, params).Configure(&pyconfig.Seed{Dir: dir})
		got, err := substitutions.NewTable(dir.Substitutions).Expand(c.key, nil)
		if err != nil || strings.TrimSpace(got) != c.want {
			t.Errorf("%s with %v: got %q, %v; want %q", c.key, c.params, got, err, c.want)
		}
	}
}

func TestFeatureChangesIgnoreTheStageAndTheCUDAVersion(t *testing.T) {
	built := describeSpecs(t, map[string]string{
		"test-mode": "build-only", "sycl_build_targets": "spir;nvidia", "cxx_flags": "-O0",
	}).Record()
	built.Features = append(built.Features, "cuda-ge-12")
	params := map[string]string{"test-mode": "run-only", "spirv-backend": "True", "igc-dev": "True"}
	for spec, wantLost := range map[string][]string{
		"level_zero:gpu": {"O0"},
		"cuda:gpu":       {"O0"},
	} {
		lost, gained := describeSpecs(t, params, spec).FeatureChanges(built)
		if !slices.Equal(lost, wantLost) || !slices.Equal(gained, []string{"spirv-backend"}) {
			t.Errorf("%s: lost %q, gained %q", spec, lost, gained)
		}
	}
}
