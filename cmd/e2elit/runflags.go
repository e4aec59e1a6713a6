package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/run/testrun"
)

func (f *runFlags) addTo(command *cobra.Command) {
	f.suite.addTo(command)
	f.suite.addProbesTo(command)
	f.addSelection(groupOf(command, "Choosing tests"))
	f.addExecution(groupOf(command, "Running them"))
	f.addVerdicts(groupOf(command, "Failures and flakes"))
	f.addDevices(groupOf(command, "Devices"))
	f.addArchives(groupOf(command, "Building here, running there"))
	f.suite.addCacheTo(command)
	groupOf(command, "Compile cache").on("cache-verify", "Recompile every hit and compare. A stale entry fails the run.", &f.suite.Cache.Verify)
	addConsoleFlags(command, &f.Console, &f.suite.level)
	addReportFlags(command, &f.Reports)
	groupOf(command, reportsHeading).text("events FILE", "Stream JSON lines as things happen; `e2elit report` reads them.", &f.EventsFile)
	f.addInformation(groupOf(command, "Information").ofLit())
}

func (f *runFlags) addSelection(ours flagGroup) {
	lit, s := ours.ofLit(), &f.Selection
	pattern := func(target **pyregex.Pattern) func(string) error {
		return func(text string) (err error) {
			if *target, err = pyregex.Compile(text); err == nil { // so that an error shows the user's own text
				*target, err = pyregex.Compile("(?i)" + text)
			}
			return err
		}
	}
	defaultFrom("LIT_FILTER", lit.value("filter REGEX", "Run only the tests whose full name matches.", pattern(&s.Filter)))
	defaultFrom("LIT_FILTER_OUT", lit.value("filter-out REGEX", "Leave out the tests whose full name matches.", pattern(&s.FilterOut)))
	lit.on("filter-failed", "Run only the tests that failed last time.", &s.FailedOnly)
	addSelectFlag(ours, s)
	lit.count("max-tests N", "Run only the first N tests.", &s.MaxTests)
	defaultFrom("LIT_NUM_SHARDS", lit.count("num-shards M", "Divide the tests, sorted by name, into M shards.", &s.Shards))
	defaultFrom("LIT_RUN_SHARD", lit.count("run-shard N", "Run shard N, from 1.", &s.Shard))
	ours.text("balance REPORT", "Divide the shards by the times in an earlier JSON report.", &f.BalanceFile)
	orders := []string{string(selection.Smart), string(selection.Lexical), string(selection.Random)}
	lit.choice("order", "smart, the default, is earlier failures first and then the longest.", orders, func(at int) { s.Order = selection.Order(orders[at]) })
	lit.do("shuffle", "The same as --order=random.", func() { s.Order = selection.Random })
	lit.on("i,incremental", "Deprecated; failures always run first.", &f.incremental)
	lit.on("allow-empty-runs", "Exit with 0 if the filters leave no test.", &f.AllowEmptyRuns)
}

func (f *runFlags) addExecution(ours flagGroup) {
	lit, settings := ours.ofLit(), &f.suite.Settings
	kept := lit.keptIn(&f.suite.rerun)
	defaultFrom("LIT_MAX_WORKERS", lit.count("j,workers,threads N", "Run N tests at once; unset, as many as there are usable processors.", &f.Runner.Workers))
	kept.number("timeout SECONDS", "Time limit of each attempt of a test; 0 for none.", 0, func(n int) { f.Plan.Timeout = &n })
	lit.seconds("max-time SECONDS", "Stop the run that long after the first test began.", 1, &f.MaxTime)
	lit.count("max-failures N", "Stop the run at the Nth failure.", &f.Runner.MaxFailures)
	ours.seconds("slow-after SECONDS", "Name a test each time it has run that much longer (default 60); 0 for never.", 0, &f.Runner.SlowAfter)
	lit.on("no-execute", "Read the directives, and assume that the tests pass.", &f.Plan.NoExecute)
	kept.on("per-test-coverage", "Give each RUN line its own LLVM_PROFILE_FILE.", &f.Plan.PerTestCoverage)
	lit.on("update-tests", "After a failing diff, copy the actual output over the expected.", &settings.UpdateTests)
	lit.on("skip-test-time-recording", "Do not write .lit_test_times.txt.", &f.SkipHistory)
	kept.on("vg", "Add the feature valgrind, and run the external shell under valgrind.", &settings.Valgrind)
	kept.on("vg-leak", "With --vg, check for leaks and add the feature vg_leak.", &settings.ValgrindLeaks)
	kept.value("vg-arg ARG", "Pass an argument to valgrind.", func(text string) error {
		f.ValgrindArgs = append(f.ValgrindArgs, text)
		return nil
	})
	lit.on("gtest-sharding", "Only for GoogleTest suites, which are refused.", &settings.GTestSharding).Hidden = true
	lit.do("no-gtest-sharding", "Only for GoogleTest suites, which are refused.", func() { settings.GTestSharding = false }).Hidden = true
}

func (f *runFlags) addVerdicts(ours flagGroup) {
	lit := ours.ofLit()
	kept := lit.keptIn(&f.suite.rerun)
	names := func(target *features.Set) func(string) error {
		return func(text string) error {
			*target = features.NewSet(strings.Split(text, ";")...)
			return nil
		}
	}
	defaultFrom("LIT_XFAIL", kept.value("xfail LIST", "Expect these tests to fail: names or paths, separated by semicolons.", names(&f.Plan.XFail)))
	defaultFrom("LIT_XFAIL_NOT", kept.value("xfail-not LIST", "Cancel every XFAIL of these tests.", names(&f.Plan.XFailNot)))
	lit.on("exclude-xfail", "Do not run the tests that are expected to fail.", &f.Plan.ExcludeXFail)
	lit.number("max-retries-per-test N", "Repeat a failing test's whole script up to N times, unless its suite says otherwise.", 1,
		func(n int) { f.suite.Settings.MaxRetries = &n })
	ours.number("retry-runs N", "Repeat a test that failed on a run line up to N times, alone on its device.", 0, func(n int) { f.Runner.RetryRuns = n })
	ours.count("repeat N", "Run each test N times, and give its failure rate.", &f.Runner.Repeat)
	ours.text("quarantine FILE", "Run and report the tests listed in FILE, but do not fail for them.", &f.QuarantineFile)
	lit.on("ignore-fail", "Exit with 0 although tests failed.", &f.IgnoreFail)
	ours.on("strict", "Fail if nothing was executed, a process leaked, or an arch- selector matched no device.", &f.Strict)
}

func (f *runFlags) addDevices(ours flagGroup) {
	ours.value("device-jobs [SELECTOR=]N", "Allow N run commands at once on each physical device, or on those behind SELECTOR.", f.setDeviceJobs)
	ours.on("spread", "Share the tests among the identical GPUs behind a selector.", &f.Plan.Spread)
	ours.keptIn(&f.suite.rerun).on("per-device", "Give each test one verdict for each device.", &f.Plan.PerDevice)
	ours.value("device-check COMMAND", "After a failure, count the device as down if COMMAND fails or hangs.", hookInto(&f.Devices.Check))
	ours.value("device-reset COMMAND", "Run COMMAND when a device has stopped answering.", hookInto(&f.Devices.Reset))
}

func hookInto(command *[]string) func(string) error {
	return func(text string) (err error) {
		*command, err = words.Split(text)
		if slices.ContainsFunc(*command, func(word string) bool { return slices.Contains([]string{"&&", "||", "|", ";", ">"}, word) }) {
			return errors.New("no shell runs it; write sh -c '...' or name a script")
		}
		return err
	}
}

func (f *runFlags) setDeviceJobs(text string) error {
	list, number, hasSelector := strings.Cut(text, "=")
	if !hasSelector {
		list, number = "all", text
	}
	jobs, err := parseNumber(number, 1)
	if err != nil {
		return err
	}
	selectors, err := devices.ParseSelectors(list)
	if len(selectors) == 0 {
		f.Devices.Jobs = jobs
	}
	for _, selector := range selectors {
		f.Devices.JobsFor = append(f.Devices.JobsFor, testrun.DeviceJobs{Selector: selector, Jobs: jobs})
	}
	return err
}

func (f *runFlags) addInformation(lit flagGroup) {
	lit.on("show-suites", "List the suites with their features and substitutions, and exit.", &f.Listing.Suites)
	lit.on("show-tests", "List the tests, and exit.", &f.Listing.Tests)
	lit.on("show-used-features", "List the features that directives mention, and exit.", &f.Listing.UsedFeatures)
	lit.choice("diagnostic-level", "The least grave kind of message to show (default note).", diag.Names[diag.Error:diag.Debug],
		func(at int) { f.suite.level = diag.Error + diag.Level(at) })
	lit.on("debug", "Show each configuration file and probe.", &f.suite.Settings.Debug)
	lit.on("version", "Print the version, and exit.", &f.showVersion)
	lit.set.BoolP("help", "h", false, "Print this text, and exit.")
	lit.set.Lookup("help").Annotations = lit.set.Lookup("version").Annotations
}
