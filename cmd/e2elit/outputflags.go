package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/report/htmlreport"
)

const (
	consoleHeading = "Console"
	reportsHeading = "Reports"
)

var levelNames = []string{
	console.Off: "off", console.Failed: "failed", console.FailedOrFlaky: "failed-or-flaky", console.All: "all",
}

func addConsoleFlags(command *cobra.Command, o *console.Options, messages *diag.Level) {
	lit := groupOf(command, consoleHeading).ofLit()
	// A log needs its result line, so setting one level may adjust the other.
	setLogs := func(level console.Level) {
		o.Logs = level
		o.Results = max(o.Results, level)
	}
	setResults := func(level console.Level) {
		o.Results = level
		o.Logs = min(o.Logs, level)
	}

	lit.do("v,verbose,echo-all-commands", "Print the logs of failures.", func() { setLogs(console.Failed) })
	lit.do("a,show-all", "Print the logs of all tests.", func() { setLogs(console.All) })
	lit.do("s,succinct", "Show a progress bar, and result lines of failures only.", func() {
		o.ProgressBar = true
		setResults(console.Failed)
	})
	lit.do("q,quiet", "Print only failures, errors and a terse summary.", func() {
		o.Results = console.Failed
		o.Logs = console.Off
		o.Terse = true
		*messages = diag.Error
	})
	lit.choice("test-output", "Whose log is printed (default off).", levelNames,
		func(at int) { setLogs(console.Level(at)) })
	lit.choice("print-result-after", "Whose result line is printed (default all).", levelNames,
		func(at int) { setResults(console.Level(at)) })
	lit.on("progress-bar", "Show a progress bar.", &o.ProgressBar)
	lit.do("no-progress-bar", "Show no progress bar, which is the default.", func() { o.ProgressBar = false })
	lit.value("min-output-interval SECONDS", "Update the progress bar on a terminal at most this often.",
		func(text string) error {
			seconds, err := strconv.ParseFloat(text, 64)
			if err != nil || seconds < 0 || math.IsNaN(seconds) {
				return errors.New("it needs a number of at least 0, such as 0.5")
			}
			o.BarInterval = time.Duration(min(seconds, 1<<32) * float64(time.Second))
			return nil
		})
	lit.on("terse-summary", "Leave the time and the counts of all but failures out of the summary.", &o.Terse)
	lit.do("no-terse-summary", "Print the whole summary, which is the default.", func() { o.Terse = false })
	lit.on("r,relative-paths", "List tests in the summary by their paths.", &o.RelativePaths)
	lit.value("time-tests", "Print the 20 slowest tests and a histogram. --time-tests=N or =all lists more or fewer.",
		func(text string) (err error) {
			o.TimeTests = true
			o.Slowest, err = parseSlowest(text)
			return err
		})
	for _, category := range report.Categories {
		if verdict := category.Verdict; !verdict.IsFailure() {
			name := "show-" + strings.ToLower(string(verdict))
			usage := "List the " + string(verdict) + " tests in the summary."
			lit.do(name, usage, func() { o.Show = append(o.Show, verdict) })
		}
	}
}

func parseSlowest(text string) (int, error) {
	switch text {
	case present:
		return 0, nil
	case "all":
		return math.MaxInt, nil
	}
	n, err := parseNumber(text, 1)
	if err != nil {
		return 0, fmt.Errorf("%w, or all", err)
	}
	return n, nil
}

func addReportFlags(command *cobra.Command, r *report.Files) {
	ours := groupOf(command, reportsHeading)
	lit := ours.ofLit()
	output := func(format report.Format) func(string) error {
		return func(path string) error {
			others := slices.DeleteFunc(r.Outputs, func(o report.Output) bool { return o.Format.Name == format.Name })
			r.Outputs = append(others, report.Output{Format: format, Path: path})
			return nil
		}
	}
	lit.value("o,output FILE", "Write lit's JSON report.", output(report.JSON))
	lit.value("xunit-xml-output FILE", "Write an xunit (JUnit) report.", output(report.XUnit))
	lit.value("resultdb-output FILE", "Write a ResultDB report.", output(report.ResultDB))
	lit.value("time-trace-output FILE", "Write a trace for Chrome's viewer.", output(report.TimeTrace))
	// lit 22 reads --w as --workers, so this one cannot be shortened.
	ours.value("wtt-output FILE", "Write a log for Windows Test Technology.", output(report.WTT))
	ours.value("html FILE", "Write one self-contained page.", output(htmlreport.Format))
	lit.on("report-failures-only", "Put only failures into the reports.", &r.FailuresOnly)
	lit.on("use-unique-output-file-name", "Put a random part into each report's name.", &r.UniqueNames)
}
