package plan

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// BenchmarkUnknownFeatures is all that the warning adds to a run of 24,000 tests with 300 distinct conditions.
func BenchmarkUnknownFeatures(b *testing.B) {
	root := b.TempDir()
	files := map[string]string{"e2elit.toml": `profile = "sycl"`}
	for i := range 300 {
		files[fmt.Sprint(i, ".cpp")] = fmt.Sprintf("REQUIRES: aspect-fp64, gpu\nUNSUPPORTED: hip || level-zero && cuda-ge-%d\nRUN: true", i)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	describe := func(_ context.Context, in sycl.Inputs) (*sycl.Machine, error) { return sycl.Describe(in, nil) }
	found, err := suite.Discover(b.Context(), []string{root}, suite.Options{Machine: describe, Log: diag.Discard(), Printed: io.Discard})
	if err != nil {
		b.Fatal(err)
	}
	drafts := make([]draft, len(found.Tests))
	for i := range drafts {
		file, err := new(Planner).Read(&found.Tests[i])
		if err != nil {
			b.Fatal(err)
		}
		drafts[i] = draft{Plan: &Plan{}, source: &found.Tests[i], requires: file.Requires, unsupported: file.Unsupported}
	}
	for b.Loop() {
		planner := &Planner{Options: Options{Log: diag.Discard()}}
		for i := range 24_000 {
			d := &drafts[i%len(drafts)]
			d.Planner = planner
			d.warnOfUnknownFeatures()
		}
		if count := planner.Log.Count(diag.Warning); count != 1 {
			b.Fatalf("%d warnings", count)
		}
	}
}
