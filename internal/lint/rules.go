package lint

import (
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/sycl/scriptcheck"
	"github.com/e2elit/e2elit/internal/sycl/vocabulary"
)

// A scope says which suites a rule applies to. Each scope includes the suites of the later ones.
type scope int

const (
	everySuite scope = iota
	// nativeSuites have an e2elit.toml. A Python root file may define any name on another host,
	// so unknown names are not reported there.
	nativeSuites
	syclSuites
)

// A Rule is one kind of finding.
type Rule struct {
	Name    string
	Summary string

	scope scope
	check func(*test, reporter)
}

const (
	invalidRule = "invalid-directive"
	genRule     = "spir64-gen"
)

// Rules lists every rule.
var Rules = []Rule{
	{invalidRule, "A directive, %if or command that a run would refuse, or no RUN line", everySuite, checkValid},
	{"near-miss-directive", "A line that looks like a directive and is ignored", everySuite, checkNearMisses},
	{"never-holds", "A condition that no machine can meet", everySuite, checkPossible},
	{"unknown-feature", "A feature that nothing defines", nativeSuites, checkNames(vocabulary.Feature)},
	{"unknown-substitution", "A %key that nothing defines", nativeSuites, checkKeys},
	{"unknown-aspect", "An aspect-* that no device reports", syclSuites, checkNames(vocabulary.Aspect)},
	{"unknown-architecture", "An arch-* or a GPU target that does not exist", syclSuites, checkArchitectures},
	{"missing-tracker", "XFAIL, UNSUPPORTED or RUNx without its tracker line", syclSuites, checkTrackers},
	{"build-runs-binary", "A build line that executes the test's program", syclSuites, checkBuildRuns},
	{"absolute-path", "A build line that puts an absolute path into the program", syclSuites, checkAbsolutePaths},
	{"name-feature", "A gpu-<name> that holds on more devices than it seems to", syclSuites, checkNameFeatures},
	{"driver-version", "A driver requirement that is ignored or cut short", syclSuites, checkDriverRules},
	{"run-if-order", "A RUN-IF line that is harmed by running after all RUN lines", syclSuites, checkRunIfs},
	{"xfail-in-build", "An XFAIL that holds in build-only because there is no device", syclSuites, checkXFailInBuild},
	{"device-if", "A test of a device's feature where no device is in sight", syclSuites, checkDeviceIfs},
	{"double-unescape", "A %% on a %{run} line, which does not protect the key after it", syclSuites, checkPercents},
	{genRule, "The deprecated target spir64_gen", syclSuites, checkGen},
	{"device-beside-target", "ocloc's -device together with intel_gpu_* targets", syclSuites, checkDeviceBesideTarget},
	{"duplicate-architecture", "One architecture twice in -fsycl-targets", syclSuites, checkDuplicateTargets},
	{scriptcheck.MissingImage, "A program with no code for a device that the test requires", syclSuites, checkImages},
	{scriptcheck.MisspeltTriple, "A target triple with a slip, such as spir64-x86_64", syclSuites, checkTriples},
	{scriptcheck.BuildReadsRun, "A build line that reads what a run line writes", syclSuites, checkBuildInputs},
	{scriptcheck.BuildListsDevices, "sycl-ls on a build line", syclSuites, checkListings},
}

// enabledRules returns the rules that apply to a suite and that its e2elit.toml does not disable.
func enabledRules(file *config.File, suiteScope scope) ([]Rule, error) {
	var names []string
	for _, rule := range Rules {
		names = append(names, rule.Name)
	}
	for _, name := range file.Lint.Disable {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s: lint.disable has %q, which is no rule of `e2elit lint --help`%s",
				file.Path, name, diag.Hint(name, names))
		}
	}
	return slices.DeleteFunc(slices.Clone(Rules), func(rule Rule) bool {
		return rule.scope > suiteScope || slices.Contains(file.Lint.Disable, rule.Name)
	}), nil
}
