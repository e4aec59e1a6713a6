package plan_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/testkit/faketool"
)

// The stand-in devices. The first has fp64, and the second does not.
const (
	gpu = "level_zero:gpu,aspects=fp64,driver=1.6.31000.1"
	cpu = "opencl:cpu,aspects=fp16"
)

// A fixture is a suite with one test, and the machine that it is planned for.
type fixture struct {
	source  string
	toml    string // defaults to a SYCL suite
	devices []string
	params  map[string]string
	options plan.Options
	inputs  plan.Inputs
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f fixture) discover(t testing.TB, files map[string]string) []suite.Test {
	t.Helper()
	root := t.TempDir()
	files["e2elit.toml"] = cmp.Or(f.toml, `profile = "sycl"`)
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	if f.devices == nil {
		f.devices = []string{gpu, cpu}
	}
	listing, err := devices.Parse(faketool.Listing(f.devices...))
	check(t, err)
	found, err := suite.Discover(t.Context(), []string{root}, suite.Options{
		Params:    f.params,
		Machine:   func(_ context.Context, in sycl.Inputs) (*sycl.Machine, error) { return sycl.Describe(in, listing) },
		NewFormat: plan.NewFormat,
		Log:       diag.Discard(),
	})
	check(t, err)
	return found.Tests
}

func (f fixture) plans(t *testing.T) []*plan.Plan {
	t.Helper()
	tests := f.discover(t, map[string]string{"a.cpp": f.source})
	if len(tests) != 1 {
		t.Fatalf("found %d tests", len(tests))
	}
	return plan.NewPlanner(f.options, f.inputs).Plans(&tests[0])
}

// summary gives a plan's verdict or, if it has none, its steps as line/phase@device.
func summary(p *plan.Plan) string {
	if p.Verdict != "" {
		return string(p.Verdict)
	}
	var parts []string
	for _, step := range p.Steps {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%d/%s@%s", step.Line, step.Phase, step.Device), "@"))
	}
	if p.ExpectFailure && !p.Unexcused {
		parts = append(parts, "xfail")
	}
	return strings.Join(parts, " ")
}

func inMode(mode sycl.Mode) map[string]string { return map[string]string{"test-mode": string(mode)} }
