package gtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/runner"
)

// A Shard is a part of a program's cases, or all of them.
type Shard struct {
	Program
	Index, Count int      // Count is 0 for the whole program
	Valgrind     []string // goes in front of the command
	Shuffle      bool
	ReportFile   string
	Timeout      time.Duration // of each start of the program, as the runner enforces it

	ExpectFailure bool
	// Describe returns a case's name in the run, and what the run's options say of it.
	Describe func(Case) (test runner.Test, expectFailure, quarantined bool)

	last *execution
}

// An execution is one attempt of a shard, which may start the program several times.
type execution struct {
	shard   *Shard
	attempt runner.Attempt

	cases    []*caseResult
	hasCases bool           // the cases are known, even if there are none
	own      runner.Verdict // a failure that is no case's
	ownLog   strings.Builder
	header   string // the first command
	timeouts int
}

type caseResult struct {
	Case
	verdict runner.Verdict
	message string // GoogleTest's failures, or our account of how the case ended
	output  string
	start   time.Time
	elapsed time.Duration

	failedAttempts []string // their logs
}

// A programRun is one start of the program.
type programRun struct {
	*transcript
	command  string
	start    time.Time
	status   int
	timedOut bool
	err      error   // why it could not start
	report   *report // nil if it wrote none
}

// Execute is a [runner.Executor]. A retry runs only the cases that failed, unless the shard itself did.
func (s *Shard) Execute(ctx context.Context, attempt runner.Attempt) (_ runner.Outcome, err error) {
	x := &execution{shard: s, attempt: attempt}
	earlier := s.last
	s.last = x
	if attempt.IsRetry && earlier.canRetryByCase() {
		err = x.runFailedOf(ctx, earlier)
	} else {
		err = x.runAll(ctx)
	}
	return x.outcome(), err
}

// Variables returns what a start of the whole shard adds to the environment.
func (s *Shard) Variables() []string {
	if s.Count == 0 {
		return s.commonVariables()
	}
	return append(s.commonVariables(),
		fmt.Sprint("GTEST_TOTAL_SHARDS=", s.Count), fmt.Sprint("GTEST_SHARD_INDEX=", s.Index))
}

func (s *Shard) commonVariables() []string {
	shuffle := "GTEST_SHUFFLE=0"
	if s.Shuffle {
		shuffle = "GTEST_SHUFFLE=1"
	}
	return []string{outputVariable + s.ReportFile, shuffle}
}

// Script returns a command for a shell that runs the program with some variables.
func (s *Shard) Script(variables []string) string {
	var parts []string
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		parts = append(parts, name+"="+words.Quote(value))
	}
	return strings.Join(append(parts, words.Join(slices.Concat(s.Valgrind, s.Launcher, []string{s.Path}))), " ")
}

func (x *execution) runAll(ctx context.Context) error {
	run, err := x.start(ctx, x.shard.Variables())
	if err != nil {
		return err
	}
	if run.report == nil {
		return x.recoverFrom(ctx, run)
	}
	x.takeReport(run, nil)
	return nil
}

// start runs the program once. An error means that the run is being stopped.
func (x *execution) start(ctx context.Context, variables []string) (_ *programRun, err error) {
	s := x.shard
	run := &programRun{transcript: newTranscript(), start: time.Now()}
	_ = os.Remove(s.ReportFile) // as a killed run may have left it
	defer func() { _ = os.Remove(s.ReportFile) }()
	run.timedOut, run.err = x.attempt.WithinLimit(ctx, func(ctx context.Context) (_ int, err error) {
		run.status, err = x.exec(ctx, variables, run.transcript)
		return run.status, err
	})
	if run.err != nil && (ctx.Err() != nil || proc.IsHostFault(run.err)) {
		return nil, run.err
	}
	run.close()
	if run.report = readReport(s.ReportFile); run.report != nil && s.Shuffle {
		variables = append(variables, fmt.Sprint("GTEST_RANDOM_SEED=", run.report.Seed))
	}
	run.command = s.Script(variables)
	if x.header == "" {
		x.header = run.command
	}
	if run.timedOut {
		x.timeouts++
	}
	return run, nil
}

func (x *execution) exec(ctx context.Context, variables []string, output *transcript) (status int, err error) {
	cmd, err := x.shard.command(x.shard.Valgrind, variables)
	if err != nil {
		return 0, err
	}
	if err := os.MkdirAll(filepath.Dir(x.shard.ReportFile), 0o777); err != nil {
		return 0, err
	}
	drain, err := proc.Collect(output)
	if err != nil {
		return 0, err
	}
	defer drain.Close()
	cmd.Stdout, cmd.Stderr = drain.File, drain.File
	return x.attempt.Exec(ctx, cmd)
}

// takeReport records the wanted cases of a run that has a report, or all of them if wanted is nil.
func (x *execution) takeReport(run *programRun, wanted []Case) {
	x.hasCases = true
	missing := setOf(wanted)
	printed := run.byName()
	var hasFailure, hasNamelessFailure bool
	for _, result := range run.report.results(run.start) {
		if wanted != nil && !missing[result.Case] && result.Name != "" {
			continue
		}
		delete(missing, result.Case)
		if c := printed[result.String()]; c != nil {
			result.output = c.output
		}
		if result.verdict == runner.Pass && run.ranNoCase() { // some versions report those as completed
			result.verdict = runner.Skipped
			result.output = "the global set-up skipped it"
		}
		hasFailure = hasFailure || result.verdict == runner.Fail
		hasNamelessFailure = hasNamelessFailure || result.verdict == runner.Fail && result.Name == ""
		x.cases = append(x.cases, result)
	}
	isReported := func(c Case) bool { return !missing[c] }
	x.giveUp(slices.DeleteFunc(slices.Clone(wanted), isReported), "the program left it out when GTEST_FILTER named it")
	// A retry or an XFAIL of the cases must not hide a second fault, such as a leak that is found at exit.
	isExplained := run.status == 1 && hasFailure && (!run.failedOutside || hasNamelessFailure)
	if run.timedOut || run.status != 0 && !isExplained {
		x.failItself(run, "")
	}
}

func setOf(cases []Case) map[Case]bool {
	set := make(map[Case]bool, len(cases))
	for _, c := range cases {
		set[c] = true
	}
	return set
}

// failItself records a failure that is no case's. The note may be empty.
func (x *execution) failItself(run *programRun, note string) {
	if run.timedOut {
		x.own = runner.Timeout
	} else if x.own == "" {
		x.own = runner.Fail
	}
	if x.ownLog.Len() > maxCasesOutput {
		return
	}
	if run.command != x.header {
		fmt.Fprintf(&x.ownLog, "Script(shard):\n--\n%s\n--\n", run.command)
	}
	fmt.Fprintf(&x.ownLog, "%s\n--\n%s\n--\n", run.all.String(), x.describeEnd(run))
	if note != "" {
		fmt.Fprintln(&x.ownLog, note)
	}
}

func (x *execution) describeEnd(run *programRun) string {
	switch {
	case run.timedOut:
		return fmt.Sprintf("Reached timeout of %v seconds", x.shard.Timeout.Seconds())
	case run.err != nil:
		return run.err.Error()
	}
	return "The program ended with " + proc.DescribeStatus(run.status)
}
