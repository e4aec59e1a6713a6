package lint

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

var benchHeads = []string{
	"// RUN: %{build} -o %t.out\n// RUN: %{run} %t.out\n",
	`// REQUIRES: aspect-fp64, level_zero || opencl
// REQUIRES-INTEL-DRIVER: lin: 27501, win: 101.4943
// UNSUPPORTED: windows && gpu-intel-dg2
// UNSUPPORTED-TRACKER: GSD-1234
// RUN: %{build} -fsycl-device-code-split=per_kernel -o %t.out
// RUN: env SYCL_UR_TRACE=2 %{run} %t.out 2>&1 | FileCheck %s
// RUN: %if level_zero %{ %{l0_leak_check} %{run} %t.out 2>&1 | FileCheck %s --implicit-check-not=LEAK %}
`,
	`// XFAIL: arch-intel_gpu_pvc && run-mode
// XFAIL-TRACKER: https://github.com/intel/llvm/issues/1
// DEFINE: %{math} = %if cl_options %{/clang:-fno-fast-math%} %else %{-fno-fast-math%}
// RUN: %{build} %{math} %folder_flags %cxx_std_optionc++20 -o %t1.out
// RUN: %{run} %t1.out
// RUN: %{build} %{math} %O0 -o %t_debug.out
// RUN: %{run} %t_debug.out
`,
	`// REQUIRES: ocloc, gpu, level-zero
// RUN: %clangxx -fsycl -fsycl-targets=spir64_gen \
// RUN:   -Xsycl-target-backend=spir64_gen "-device pvc" %s -o %t.out
// RUN: %{run} %t.out
`,
}

const benchBody = `
// TODO: compare the result of each work-item with that of the host.
  q.submit([&](sycl::handler &cgh) {
     sycl::accessor out{buffer, cgh, sycl::write_only};
     cgh.parallel_for(sycl::range<1>{SIZE}, [=](sycl::id<1> i) { out[i] = i[0] * 2; });
   }).wait();
  // CHECK: <--- urEnqueueKernelLaunch
  std::cout << "Passed." << std::endl;
`

// BenchmarkLint loads and lints 2,400 tests of 7 KB in 200 folders, 50 of them with a lit.local.cfg.
func BenchmarkLint(b *testing.B) {
	root := b.TempDir()
	writeFile(b, filepath.Join(root, "e2elit.toml"), "profile = 'sycl'\nsubstitutions = { '%folder_flags' = '-O1' }")
	for i := range 2400 {
		folder := filepath.Join(root, fmt.Sprint("Area", i%50), fmt.Sprint("Part", i%200))
		text := benchHeads[i/200%len(benchHeads)] + strings.Repeat(benchBody, 20)
		writeFile(b, filepath.Join(folder, fmt.Sprintf("test%d.cpp", i)), text)
		if i < 50 {
			writeFile(b, filepath.Join(folder, "..", "lit.local.cfg"), `config.unsupported_features += ["hip"]`)
		}
	}
	for b.Loop() {
		if result := lintPath(b, root); result.Tests != 2400 || len(result.Findings) != 1200 {
			b.Fatalf("%d tests, %d findings", result.Tests, len(result.Findings))
		}
	}
}
