package forkserver

import (
	"slices"
	"strings"
	"testing"
)

func FuzzParsePass(f *testing.F) {
	f.Add("-fsycl-is-device -fsycl-int-header=h -fsycl-int-footer=f -emit-llvm-bc -I /a -o out")
	f.Add("-fsycl-is-host -include-internal-header h -include-internal-footer f -emit-obj -Ib -o out")
	f.Fuzz(func(t *testing.T, options string) {
		job := slices.Concat([]string{"clang", "-cc1"}, strings.Split(options, " "), []string{"-x", "c++", "a.cpp"})
		if !IsPass(job, []string{"a.cpp"}) {
			return
		}
		pass, err := ParsePass(job)
		if err != nil || pass.check() != nil {
			return
		}
		// A server is shared between tests, so its flags must hold none of one test's files.
		for _, flag := range pass.Flags {
			if option, _, _ := strings.Cut(flag, "="); slices.Contains(separateOptions, flag) ||
				slices.Contains(joinedOptions, option+"=") {
				t.Errorf("%s is among the shared flags %q", flag, pass.Flags)
			}
		}
		if len(pass.Outputs()) == 0 || slices.Contains(pass.Outputs(), "") {
			t.Errorf("%q has the outputs %q", job, pass.Outputs())
		}
	})
}
