package scriptcheck

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/substitutions"
)

var sampleLines = []string{
	"RUN: %clangxx -fsycl -fsycl-targets=intel_gpu_pvc %s -o %t.out",
	"RUN: %clangxx -fsycl --offload-targets=intel_gpu_pvc %s -o %t.out",
	"RUN: %clangxx -fsycl --offload-new-driver --offload-arch=pvc %s -o %t.out",
	"RUN: %clangxx -fsycl %for_pvc %s -o %t.out",
	"RUN: %clangxx -fsycl %nested %s -o %t.out",
	"RUN: %clangxx -fsycl -Xsycl-target-backend=spir64-gen -v %s",
	"DEFINE: %{own} = -fsycl-targets=amdgcn-amd-hsa\nRUN: %clangxx -fsycl %{own} %s",
	"RUN: %{run} %t.out > %t.log",
	"RUN: %{run} %t.out",
	"RUN: cat %t.log",
	"RUN: %{run} true > %t.log\nRUN: cat %t.log",
	"RUN: dpsycl-ls",
	"RUN: %list",
}

// Lint applies every rule to every test. Matrix and run-only agree with it only if their quick look hides nothing.
func TestQuickLookHidesNoFault(t *testing.T) {
	in := sycl.Inputs{File: &config.File{}, Base: config.Default(nil, nil), Log: diag.Discard()}
	machine, err := sycl.Describe(in, nil)
	if err != nil {
		t.Fatal(err)
	}
	folder := NewFolder(machine, []substitutions.Entry{
		{Key: "%nested", Value: "%for_pvc"},
		{Key: "%for_pvc", Value: "-fsycl-targets=intel_gpu_pvc"},
		{Key: "%list", Value: "sycl-ls"},
	})
	dg2 := Device{
		Name: "dg2", Target: "spir", Type: "gpu", Architecture: "intel_gpu_acm_g10",
		Features: features.NewSet(), Unknown: func(string) bool { return false },
	}
	broken := map[string]bool{}
	testenv.Property(t, func(t *rapid.T) {
		drawn := rapid.SliceOfN(rapid.SampledFrom(sampleLines), 1, 5).Draw(t, "lines")
		file, err := directives.NewParser().Parse("a.cpp", []byte(strings.Join(drawn, "\n")))
		if err != nil {
			t.Fatal(err)
		}
		lines := runline.Lines(file)
		for _, r := range rules {
			if faults := r.find(folder.script(file, lines), []Device{dg2}); len(faults) > 0 {
				broken[r.name] = true
				if !folder.mayBreak(r, lines) {
					t.Fatalf("the quick look hides: %s", faults[0].Message)
				}
			}
		}
	})
	for _, r := range rules {
		if !broken[r.name] {
			t.Errorf("no sample breaks %s; add lines that do to sampleLines", r.name)
		}
	}
}
