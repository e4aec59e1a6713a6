//go:build linux

package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// TestRealArchive builds some of test-e2e in one folder, and runs it in another with only the runtime.
func TestRealArchive(t *testing.T) {
	toolchain := testenv.Toolchain(t)
	dir := t.TempDir()
	first := filepath.Join(dir, "first")
	second := filepath.Join(dir, "second")
	packed := filepath.Join(dir, "tests.tar.zst")
	for _, checkout := range []string{first, second} {
		if err := os.CopyFS(checkout, os.DirFS("../../test-e2e")); err != nil {
			t.Fatal(err)
		}
	}
	run := func(args ...string) (verdicts map[string]string, output string) {
		report := filepath.Join(t.TempDir(), "report.json")
		command := exec.Command("e2elit", append(args, "-v", "--no-cache", "-o", report,
			"-Dsycl_devices=opencl:cpu", "-Dtest-preview-mode=False",
			"--filter", `Linking/shared_library|AOT/gpu|Driver/device_only_option`)...)
		command.Env = append(os.Environ(), "PATH=/usr/bin:/bin")
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return archiveVerdicts(t, report), string(out)
	}
	compiler := "-Ddpcpp_compiler=" + filepath.Join(toolchain, "bin", "icpx")
	run(first, compiler, "-Dtest-mode=build-only", "-Dsycl_build_targets=spir",
		"--exec-root", first+"-build", "--archive-out", packed)
	inPlace, _ := run(first, compiler, "-Dtest-mode=run-only", "--exec-root", first+"-build")
	for _, gone := range []string{first, first + "-build"} {
		if err := os.RemoveAll(gone); err != nil {
			t.Fatal(err)
		}
	}
	moved, output := run(second, "-Dsycl-ls="+filepath.Join(toolchain, "bin", "sycl-ls"), "-Dtest-mode=run-only",
		"--exec-root", second+"-run", "--archive", packed)
	if !maps.Equal(moved, inPlace) || moved["SYCL :: Linking/shared_library.cpp"] != "PASS" {
		t.Errorf("from the archive: %v\nin place: %v", moved, inPlace)
	}
	if !strings.Contains(output, "there is no compiler") || strings.Contains(output, "warning") {
		t.Errorf("the run from the archive printed:\n%s", output)
	}
}

func archiveVerdicts(t *testing.T, report string) map[string]string {
	t.Helper()
	var parsed struct{ Tests []struct{ Name, Code string } }
	text, err := os.ReadFile(report)
	if err == nil {
		err = json.Unmarshal(text, &parsed)
	}
	if err != nil {
		t.Fatal(err)
	}
	verdicts := map[string]string{}
	for _, test := range parsed.Tests {
		verdicts[test.Name] = test.Code
	}
	return verdicts
}
