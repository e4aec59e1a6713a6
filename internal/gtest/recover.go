package gtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/runner"
)

const (
	// maxTimeouts keeps a shard in which everything hangs, as on a dead GPU, from taking hundreds of time limits.
	maxTimeouts = 5
	// maxFilter is below the limit that Windows sets for one variable.
	maxFilter = 30_000
)

// recoverFrom goes on after a first run that left no report. If the shard's cases cannot be told,
// the shard fails as a whole, as it does in lit.
func (x *execution) recoverFrom(ctx context.Context, run *programRun) error {
	note := "shard JSON output does not exist: " + x.shard.ReportFile
	if run.suite == "" && len(run.cases) == 0 {
		x.failItself(run, note)
		return nil
	}
	members, err := x.shard.members(ctx)
	if ctx.Err() != nil || proc.IsHostFault(err) {
		return cmp.Or(err, ctx.Err())
	}
	if err == nil && !run.ranOnly(members) {
		err = fmt.Errorf("it ran other cases than the %d that its list gives this shard", len(members))
	}
	if err != nil {
		if run.running != nil {
			note += "\nThe case that was running is " + run.running.name + "."
		}
		x.failItself(run, fmt.Sprintf("%s\nThe rest of the shard cannot be run: %v", note, err))
		return nil
	}
	x.hasCases = true
	return x.runByName(ctx, x.takeTranscript(run, members))
}

// members returns the cases that GoogleTest gives the shard. Its list honours GTEST_FILTER, but not the shard.
func (s *Shard) members(ctx context.Context) (members []Case, err error) {
	cases, _, err := s.list(ctx, nil)
	if value, _ := environ.Lookup(s.Env, "GTEST_ALSO_RUN_DISABLED_TESTS"); value == "" || value == "0" {
		cases = slices.DeleteFunc(cases, Case.isDisabled)
	}
	for i := s.Index; i < len(cases); i += max(s.Count, 1) {
		members = append(members, cases[i])
	}
	return members, err
}

func (r *programRun) ranOnly(members []Case) bool {
	printed := r.byName()
	for _, c := range members {
		delete(printed, c.String())
	}
	return len(printed) == 0
}

// takeTranscript records what a run without a report did with the wanted cases, and returns those that are left.
// At least one gets a result, so that going on comes to an end.
func (x *execution) takeTranscript(run *programRun, wanted []Case) (left []Case) {
	printed := run.byName()
	isBlamed := false
	for _, c := range wanted {
		p := printed[c.String()]
		if p == nil || p.verdict == "" && x.wasOnlyLate(run) {
			left = append(left, c)
			continue
		}
		result := &caseResult{Case: c, verdict: p.verdict, output: p.output, start: p.start, elapsed: p.elapsed}
		if p.verdict == "" {
			isBlamed = true
			result.verdict = runner.Fail
			if run.timedOut {
				result.verdict = runner.Timeout
			}
			result.message = x.describeEnd(run) + " while this case was running.\n"
		}
		x.cases = append(x.cases, result)
	}
	if !isBlamed || run.failedOutside {
		x.failItself(run, "This failure belongs to no single case.")
	}
	if len(left) < len(wanted) {
		return left
	}
	// The program did not get past its own set-up, or past that of a suite.
	lost := slices.DeleteFunc(slices.Clone(left), func(c Case) bool { return c.Suite != run.suite })
	if len(lost) == 0 {
		lost = left
	}
	x.giveUp(lost, "the program did not get as far as this case; the log of its shard has the output")
	isLost := setOf(lost)
	return slices.DeleteFunc(left, func(c Case) bool { return isLost[c] })
}

// wasOnlyLate reports whether earlier cases, and not the one that was running, used up most of the time limit.
func (x *execution) wasOnlyLate(run *programRun) bool {
	return run.timedOut && len(run.cases) > 1 && run.running.start.Sub(run.cases[0].start) > run.running.elapsed
}

// runByName starts the program until each of the cases has a result.
func (x *execution) runByName(ctx context.Context, pending []Case) error {
	for len(pending) > 0 {
		if x.timeouts >= maxTimeouts {
			x.giveUp(pending, fmt.Sprintf("its shard had reached the time limit %d times", maxTimeouts))
			return nil
		}
		filter, count := filterFor(pending)
		variables := append(x.shard.commonVariables(),
			"GTEST_TOTAL_SHARDS=1", "GTEST_SHARD_INDEX=0", "GTEST_FILTER="+filter)
		run, err := x.start(ctx, variables)
		if err != nil {
			return err
		}
		wanted, later := pending[:count], pending[count:]
		if run.report != nil {
			x.takeReport(run, wanted)
			pending = later
		} else {
			pending = slices.Concat(x.takeTranscript(run, wanted), later)
		}
	}
	return nil
}

// A filter cannot escape its separators, so a wildcard stands for them.
var separators = strings.NewReplacer(":", "?", "-", "?")

// filterFor returns a filter for as many of the first cases as fit.
func filterFor(cases []Case) (filter string, count int) {
	var patterns []string
	size := 0
	for _, c := range cases {
		pattern := separators.Replace(c.String())
		if size += len(pattern) + 1; size > maxFilter && len(patterns) > 0 {
			break
		}
		patterns = append(patterns, pattern)
	}
	return strings.Join(patterns, ":"), len(patterns)
}

func (x *execution) giveUp(cases []Case, reason string) {
	message := "Not run: " + reason + ".\n"
	for _, c := range cases {
		x.cases = append(x.cases, &caseResult{Case: c, verdict: runner.Unresolved, message: message})
	}
}

// canRetryByCase reports whether every failure belongs to a case that a filter can name.
func (x *execution) canRetryByCase() bool {
	return x.hasCases && x.own == "" && !slices.ContainsFunc(x.cases, func(c *caseResult) bool { return c.Name == "" })
}

// runFailedOf runs the cases that failed in an earlier attempt, and takes over the results of the others.
func (x *execution) runFailedOf(ctx context.Context, earlier *execution) error {
	x.hasCases = true
	failed := map[Case]*caseResult{}
	var pending []Case
	for _, c := range earlier.cases {
		if x.shard.resultOf(c).Verdict == runner.Fail {
			failed[c.Case] = c
			pending = append(pending, c.Case)
		} else {
			x.cases = append(x.cases, c)
		}
	}
	err := x.runByName(ctx, pending)
	for _, c := range x.cases {
		if before := failed[c.Case]; before != nil {
			c.failedAttempts = append(before.failedAttempts, x.shard.logOf(before))
		}
	}
	return err
}
