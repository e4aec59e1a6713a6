package matrix

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/testkit/faketool"
)

const (
	plainRun = "// RUN: %{build} -o %t.out\n// RUN: %{run} %t.out\n"
	testBody = "  q.submit([&](sycl::handler &h) { h.single_task([=] { out[0] = in[0] + 1; }); }).wait();\n"
)

// Most real tests have two plain lines and one condition.
var testHeads = []string{
	plainRun,
	plainRun,
	"// REQUIRES: aspect-fp64\n" + plainRun,
	"// REQUIRES: gpu, aspect-usm_shared_allocations\n" +
		"// UNSUPPORTED: target-amd || (windows && arch-intel_gpu_bmg_g21)\n" + plainRun,
	"// REQUIRES: arch-intel_gpu_pvc || gpu-intel-dg2\n" +
		"// REQUIRES-INTEL-DRIVER: lin: 27501, win: 101.4943\n" + plainRun,
	"// XFAIL: hip\n// RUN: %{build} -DCASE=@ -o %t.out\n" +
		"// RUN: env SYCL_UR_TRACE=2 %{run} %t.out 2>&1 | FileCheck %s\n",
	"// REQUIRES: level_zero, level_zero_dev_kit\n// RUN: %{build} %level_zero_options -o %t.out\n" +
		"// RUN: %{l0_leak_check} %{run} %t.out\n",
	"// DEFINE: %{math} = %if cl_options %{/clang:-fno-fast-math%} %else %{-fno-fast-math%}\n" +
		"// RUN: %{build} %{math} -DCASE=@ -o %t.out\n" +
		"// RUN: %{run} %t.out\n// RUN: %if level_zero %{ %{l0_leak_check} %{run} %t.out 2>&1 | FileCheck %s %}\n",
	"// REQUIRES: ocloc, gpu\n// RUN: %clangxx -fsycl %aot_options %s -o %t@.out\n// RUN: %{run} %t@.out\n",
	plainRun + "// RUN: %if preview-breaking-changes-supported %{ %{build} -fpreview-breaking-changes -o %t2.out %}\n" +
		"// RUN: %if preview-breaking-changes-supported %{ %{run} %t2.out %}\n",
}

var localFiles = []string{
	"config.required_features += ['gpu']\n",
	"config.unsupported_features += ['target-nvidia', 'target-amd']\n",
	"config.required_features += ['aspect-fp16']\nconfig.environment['SYCL_CACHE_PERSISTENT'] = '0'\n",
	"compiler = next(value for key, value in config.substitutions if key == '%clangxx')\n" +
		"config.substitutions.insert(0, ('%clangxx', compiler + ' -Wno-deprecated-declarations'))\n",
	"import platform\n\nif platform.system() == 'Windows':\n    config.unsupported_features += ['level_zero']\n",
}

func writeFile(b *testing.B, path, text string) {
	b.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
}

// largeSuite has the size of intel/llvm's: 2,400 tests of 5 KB in 150 folders, 45 of which have a lit.local.cfg.
func largeSuite(b *testing.B) string {
	b.Helper()
	root := b.TempDir()
	writeFile(b, filepath.Join(root, "e2elit.toml"), "name = \"SYCL\"\nprofile = \"sycl\"\n")
	for folder := range 150 {
		dir := filepath.Join(root, fmt.Sprint("Area", folder%50), fmt.Sprint("Topic", folder))
		if folder < 45 {
			writeFile(b, filepath.Join(dir, "lit.local.cfg"), localFiles[folder%len(localFiles)])
		}
		for i := range 16 {
			n := folder*16 + i
			head := strings.ReplaceAll(testHeads[n%len(testHeads)], "@", fmt.Sprint(n))
			writeFile(b, filepath.Join(dir, fmt.Sprintf("test_%d.cpp", n)), head+strings.Repeat(testBody, 55))
		}
	}
	return root
}

func largeFleet(b *testing.B) (fleet []Member) {
	b.Helper()
	aspects := ",aspects=fp16+fp64+usm_shared_allocations"
	for i := range 50 {
		aspects += fmt.Sprint("+ext_oneapi_feature_", i)
	}
	intel := func(architecture, driver string) []string {
		return []string{
			"level_zero:gpu,arch=" + architecture + aspects,
			"opencl:gpu,driver=" + driver + ",arch=" + architecture + aspects,
		}
	}
	const linux, windows = "24.39.31294.12", "32.0.101.8331"
	for i, specs := range [][]string{
		intel("intel_gpu_pvc", linux), intel("intel_gpu_acm_g10", linux),
		intel("intel_gpu_bmg_g21", linux), intel("intel_gpu_bmg_g21", windows),
		append(intel("intel_gpu_tgllp", linux), "opencl:cpu"+aspects),
		{"opencl:cpu" + aspects}, {"cuda:gpu" + aspects}, {"hip:gpu" + aspects},
	} {
		listing, err := devices.Parse(faketool.Listing(specs...))
		if err != nil {
			b.Fatal(err)
		}
		fleet = append(fleet, Member{Name: fmt.Sprint("machine", i), Listing: listing})
	}
	return fleet
}

// BenchmarkMatrix covers all of the command, Python included, for 2,400 tests and 8 machines.
func BenchmarkMatrix(b *testing.B) {
	options := Options{
		Fleet: largeFleet(b), Paths: []string{largeSuite(b)}, Suite: suite.Options{Printed: io.Discard},
		Warn: func(_ []string, message string) { b.Error(message) },
	}
	for b.Loop() {
		m, err := Of(b.Context(), options)
		if err != nil {
			b.Fatal(err)
		}
		if err := m.WriteText(io.Discard, true); err != nil || len(m.Tests) != 2400 || len(m.withStatus(Nowhere)) > 0 {
			b.Fatalf("%d tests, of which %d run nowhere; error %v", len(m.Tests), len(m.withStatus(Nowhere)), err)
		}
	}
}
