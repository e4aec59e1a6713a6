package main

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/hostinfo"
	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/run/testrun"
)

// addTo sets the defaults of a run, and adds its options to a command.
func (f *runFlags) addTo(command *cobra.Command) {
	o := &f.options
	o.Runner.Workers = hostinfo.CPUs()
	o.Runner.SlowAfter = time.Minute
	o.Selection.Order = selection.Smart
	o.Console.Results = console.All

	f.suite.addTo(command)
	f.suite.addProbesTo(command)
	f.addSelection(groupOf(command, "Choosing tests"))
	f.addExecution(groupOf(command, "Running them"))
	f.addVerdicts(groupOf(command, "Failures and flakes"))
	f.addDevices(groupOf(command, "Devices"))
	f.addArchives(groupOf(command, "Building here, running there"))
	f.suite.addCacheTo(command)
	groupOf(command, "Compile cache").on("cache-verify",
		"Recompile every hit and compare. A stale entry fails the run.", &f.suite.workspace.Live.Cache.Verify)
	f.suite.addFastCompileTo(command)
	addConsoleFlags(command, &o.Console, &f.suite.level)
	addReportFlags(command, &o.Reports)
	groupOf(command, reportsHeading).text("events FILE",
		"Stream JSON lines as things happen; `e2elit report` reads them.", &o.EventsFile)
	f.addInformation(groupOf(command, "Information"))
}

// addHiddenTo gives a subcommand the options of a run. Its help lists only those that are named.
func (f *runFlags) addHiddenTo(command *cobra.Command, shown ...string) {
	own := map[string]bool{}
	command.Flags().VisitAll(func(flag *pflag.Flag) { own[flag.Name] = true })
	f.addTo(command)
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !own[flag.Name] {
			flag.Hidden = !slices.Contains(shown, flag.Name)
			flag.Annotations[groupAnnotation] = []string{"Options"}
		}
	})
}

func (f *runFlags) addSelection(ours flagGroup) {
	lit := ours.ofLit()
	s := &f.options.Selection
	defaultFrom("LIT_FILTER",
		lit.value("filter REGEX", "Run only the tests whose full name matches.", setPattern(&s.Filter)))
	defaultFrom("LIT_FILTER_OUT",
		lit.value("filter-out REGEX", "Leave out the tests whose full name matches.", setPattern(&s.FilterOut)))
	lit.on("filter-failed", "Run only the tests that failed last time.", &s.FailedOnly)
	ours.value("select EXPR", `Run only the tests for which EXPR holds, such as: "gpu" in requires && duration < 10. `+
		"It also sees path, verdict and failed.",
		func(text string) error {
			query, err := selection.ParseQuery(text)
			s.Queries = append(s.Queries, query)
			return err
		})
	choices := &f.options.Choices
	ours.list("failed-in REPORT", "Run only the tests that failed in a JSON report, ours or lit's.", &choices.FailedIn)
	ours.list("affected-by FILE", "Run only the tests that a change to FILE may affect. May be repeated.",
		&choices.Changes.Paths)
	ours.list("affected-since GIT-REF", "Run only the tests that the changes since GIT-REF may affect.",
		&choices.Changes.Refs)
	lit.count("max-tests N", "Run only the first N tests.", &s.MaxTests)
	defaultFrom("LIT_NUM_SHARDS",
		lit.count("num-shards M", "Divide the tests, sorted by name, into M shards.", &s.Shards))
	defaultFrom("LIT_RUN_SHARD", lit.count("run-shard N", "Run shard N, from 1.", &s.Shard))
	ours.text("balance REPORT", "Divide the shards by the times in an earlier JSON report.", &f.options.Choices.Balance)
	orders := []string{string(selection.Smart), string(selection.Lexical), string(selection.Random)}
	lit.choice("order", "smart, the default, is earlier failures first and then the longest.", orders,
		func(at int) { s.Order = selection.Order(orders[at]) })
	lit.do("shuffle", "The same as --order=random.", func() { s.Order = selection.Random })
	lit.on("i,incremental", "Deprecated; failures always run first.", &f.incremental)
	lit.do("no-indirectly-run-check", "For the command lines of older lit; no effect.", func() {}).Hidden = true
	lit.on("allow-empty-runs", "Exit with 0 if the filters leave no test.", &f.options.AllowEmptyRuns)
}

// setPattern stores a pattern that ignores case, as lit's filters do.
func setPattern(target **pyregex.Pattern) func(string) error {
	return func(text string) (err error) {
		if _, err := pyregex.Compile(text); err != nil { // so that the error shows the user's own text
			return err
		}
		*target, err = pyregex.Compile("(?i)" + text)
		return err
	}
}

func (f *runFlags) addExecution(ours flagGroup) {
	o := &f.options
	w := &f.suite.workspace
	lit := ours.ofLit()
	kept := lit.keptIn(&f.suite.rerun)
	defaultFrom("LIT_MAX_WORKERS", lit.count("j,workers,threads N",
		"Run N tests at once; unset, as many as there are usable processors.", &o.Runner.Workers))
	kept.number("timeout SECONDS", "Time limit of each attempt of a test; 0 for none.", 0,
		func(n int) { w.Plan.Timeout = &n })
	lit.seconds("max-time SECONDS", "Stop the run that long after the first test began.", 1, &o.MaxTime)
	lit.count("max-failures N", "Stop the run at the Nth failure.", &o.Runner.MaxFailures)
	ours.seconds("slow-after SECONDS",
		"Name a test each time it has run that much longer (default 60); 0 for never.", 0, &o.Runner.SlowAfter)
	ours.on("watch", "Keep going, and on each save run the tests that it affects.", &f.watch)
	lit.on("no-execute", "Read the directives, and assume that the tests pass.", &w.Plan.NoExecute)
	kept.on("per-test-coverage", "Give each RUN line its own LLVM_PROFILE_FILE.", &w.Plan.PerTestCoverage)
	lit.on("update-tests", "After a failing diff, copy the actual output over the expected.", &o.Runner.UpdateTests)
	lit.on("skip-test-time-recording", "Do not write .lit_test_times.txt.", &o.SkipHistory)
	kept.on("vg", "Add the feature valgrind, and run the external shell and GoogleTest programs under it.",
		&w.Valgrind.Enabled)
	kept.on("vg-leak", "With --vg, check for leaks and add the feature vg_leak.", &w.Valgrind.CheckLeaks)
	kept.value("vg-arg ARG", "Pass an argument to valgrind.", func(text string) error {
		w.Valgrind.Args = append(w.Valgrind.Args, text)
		return nil
	})
	sharding := &w.Suite.LitConfig.GTestSharding
	kept.on("gtest-sharding", "Divide each GoogleTest program into shards, which is the default.", sharding)
	kept.do("no-gtest-sharding", "Run each GoogleTest program as one test.", func() { *sharding = false })
	ours.keptIn(&f.suite.rerun).on("suite-format", "Have the format.py of a SYCL suite run its tests, in Python.",
		&w.Suite.SuiteFormat)
}

func (f *runFlags) addVerdicts(ours flagGroup) {
	o := &f.options
	w := &f.suite.workspace
	lit := ours.ofLit()
	kept := lit.keptIn(&f.suite.rerun)
	defaultFrom("LIT_XFAIL", kept.value("xfail LIST",
		"Expect these tests to fail: names or paths, separated by semicolons.", setNames(&w.Plan.XFail)))
	defaultFrom("LIT_XFAIL_NOT",
		kept.value("xfail-not LIST", "Cancel every XFAIL of these tests.", setNames(&w.Plan.XFailNot)))
	defaultFrom("LIT_UNSUPPORTED", kept.value("unsupported LIST",
		"Make these tests UNSUPPORTED. The list is as for --xfail.", setNames(&w.Plan.Unsupported)))
	defaultFrom("LIT_UNSUPPORTED_NOT", kept.value("unsupported-not LIST",
		"Cancel every UNSUPPORTED entry of these tests.", setNames(&w.Plan.UnsupportedNot)))
	lit.on("exclude-xfail", "Do not run the tests that are expected to fail.", &w.Plan.ExcludeXFail)
	lit.number("max-retries-per-test N",
		"Repeat a failing test's whole script up to N times, unless its suite says otherwise.", 1,
		func(n int) { w.Suite.MaxRetries = &n })
	ours.number("retry-runs N",
		"Repeat a test that failed on a run line up to N times, alone on the device that failed.", 0,
		func(n int) { o.Runner.RetryRuns = n })
	ours.value("retry-on REGEX", "Limit --retry-runs to failures whose output matches. May be repeated.", f.addRetryOn)
	ours.count("repeat N", "Run each test N times, and give its failure rate.", &o.Runner.Repeat)
	ours.text("quarantine FILE",
		"Run and report the tests listed in FILE, but do not fail for them.", &o.QuarantineFile)
	ours.on("backtrace", "Rerun a crashed program under gdb or lldb, and log its stack.", &f.backtrace)
	ours.on("bisect", "Exit with 125, for `git bisect run`, if the set-up fails or no test is executed.", &f.bisect)
	lit.on("ignore-fail", "Exit with 0 although tests failed.", &o.IgnoreFail)
	ours.on("strict",
		"Fail if a pass is in doubt: nothing was executed, a binary is stale, a process leaked, and the like.",
		&o.Strict)
}

// addRetryOn adds a pattern to those of which one must match for a retry.
func (f *runFlags) addRetryOn(text string) error {
	if _, err := pyregex.Compile(text); err != nil { // so that the error shows the user's own text
		return err
	}
	pattern, err := pyregex.Compile("(?m)" + text)
	earlier := f.options.Runner.RetryOn
	f.options.Runner.RetryOn = func(output string) bool {
		found, _ := pattern.Search(output) // a search that takes too long finds nothing
		return found || earlier != nil && earlier(output)
	}
	return err
}

func setNames(target *features.Set) func(string) error {
	return func(text string) error {
		*target = features.NewSet(strings.Split(text, ";")...)
		return nil
	}
}

func (f *runFlags) addDevices(ours flagGroup) {
	d := &f.options.Devices
	planning := &f.suite.workspace.Plan
	ours.value("device-jobs [SELECTOR=]N",
		"Allow N run commands at once on each physical device, or on those behind SELECTOR.", f.setDeviceJobs)
	ours.on("spread", "Share the tests among the identical GPUs behind a selector.", &planning.Spread)
	ours.keptIn(&f.suite.rerun).on("per-device", "Give each test one verdict for each device.", &planning.PerDevice)
	ours.value("device-check COMMAND",
		"After a failure, count the device as down if COMMAND fails or hangs.", setCommand(&d.Check))
	ours.value("device-reset COMMAND", "Run COMMAND when a device has stopped answering.", setCommand(&d.Reset))
}

func setCommand(target *[]string) func(string) error {
	isOperator := func(word string) bool { return slices.Contains([]string{"&&", "||", "|", ";", ">"}, word) }
	return func(text string) (err error) {
		*target, err = words.Split(text)
		if slices.ContainsFunc(*target, isOperator) {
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
	d := &f.options.Devices
	selectors, err := devices.ParseSelectors(list)
	if len(selectors) == 0 {
		d.Jobs = jobs
	}
	for _, selector := range selectors {
		d.JobsFor = append(d.JobsFor, testrun.DeviceJobs{Selector: selector, Jobs: jobs})
	}
	return err
}

func (f *runFlags) addArchives(ours flagGroup) {
	a := &f.suite.workspace.Archives
	ours.text("archive-out FILE", "In build-only, pack the manifest and what the builds wrote into FILE.", &a.Out)
	ours.text("archive FILE", "In run-only, unpack from FILE what the selected tests need.", &a.In)
}

func (f *runFlags) addInformation(ours flagGroup) {
	lit := ours.ofLit()
	listing := &f.options.Listing
	lit.on("show-suites", "List the suites with their features and substitutions, and exit.", &listing.Suites)
	lit.on("show-tests", "List the tests, and exit.", &listing.Tests)
	lit.on("show-used-features", "List the features that directives mention, and exit.", &listing.UsedFeatures)
	lit.choice("diagnostic-level", "The least severe kind of message to show (default note).",
		diag.Names[diag.Error:diag.Debug], func(at int) { f.suite.level = diag.Error + diag.Level(at) })
	lit.on("debug", "Show each configuration file and probe.", &f.suite.debug)
	lit.on("version", "Print the version, and exit.", &f.showVersion)
	lit.set.BoolP("help", "h", false, "List the common options and the commands, and exit.")
	lit.set.Lookup("help").Annotations = lit.set.Lookup("version").Annotations
	ours.do("help-all", "List every option, and exit.", func() {
		_ = lit.set.Set("help", "true") // cobra then calls printHelp, before it asks for arguments
	})
}
