package gtest

import (
	"fmt"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/runner"
)

// outcome follows lit: the cases take the shard's place in the reports, unless it has a failure of its own.
func (x *execution) outcome() runner.Outcome {
	s := x.shard
	o := runner.Outcome{Verdict: runner.Pass, Cases: make([]runner.Result, len(x.cases))}
	log := proc.ClippedBuffer{Head: maxCasesOutput / 2, Tail: maxCasesOutput / 2}
	var failures, quarantined, expected int
	for i, c := range x.cases {
		result := s.resultOf(c)
		o.Cases[i] = result
		switch {
		case result.Verdict == runner.XFail:
			expected++
		case result.Verdict.IsFailure():
			failures++
			fmt.Fprintln(&log, s.logOf(c))
			if result.Quarantined {
				quarantined++
			}
		}
	}
	own := x.own
	switch {
	case s.ExpectFailure && own == runner.Fail:
		own = runner.XFail
	case s.ExpectFailure && own == "" && failures+expected == 0:
		own = runner.XPass
	}
	switch {
	case x.timeouts > 0:
		o.Verdict = runner.Timeout
	case failures > 0:
		o.Verdict = runner.Fail
	case own != "":
		o.Verdict = own
	case s.ExpectFailure:
		o.Verdict = runner.XFail
	}
	o.ReplacedByCases = x.hasCases && !own.IsFailure()
	o.Quarantined = o.ReplacedByCases && failures > 0 && quarantined == failures
	if o.Verdict != runner.Pass {
		o.Log = fmt.Sprintf("Script(shard):\n--\n%s\n--\n\n%s%s", x.header, log.String(), x.ownLog.String())
	}
	return o
}

func (s *Shard) resultOf(c *caseResult) runner.Result {
	test, expectFailure, quarantined := s.Describe(c.Case)
	result := runner.Result{
		Test: test, Verdict: c.verdict, Start: c.start, Elapsed: c.elapsed, Quarantined: quarantined,
		CaseName: c.String(), Attempts: 1 + len(c.failedAttempts), MaxAttempts: 1 + len(c.failedAttempts),
	}
	if c.start.IsZero() {
		result.Start = time.Now()
	}
	switch {
	case c.verdict == runner.Skipped:
		result.Verdict = runner.Unsupported
		result.Extras = &runner.Extras{Code: &runner.SkippedItself}
		result.Reason = fmt.Sprintf("%.200s", strings.Join(strings.Fields(c.output), " "))
	case c.verdict == runner.Fail && (expectFailure || s.ExpectFailure):
		result.Verdict = runner.XFail
	case c.verdict == runner.Pass && expectFailure:
		result.Verdict = runner.XPass
	case c.verdict == runner.Pass && len(c.failedAttempts) > 0:
		result.Verdict = runner.FlakyPass
	}
	for i, log := range c.failedAttempts {
		result.Log += fmt.Sprintf("Attempt %d:\n%s\n", i+1, log)
	}
	if result.Verdict.IsFailure() || result.Verdict == runner.XFail {
		result.Log += s.logOf(c)
	}
	return result
}

// logOf returns lit's log of a case, and then its output if that says more.
func (s *Shard) logOf(c *caseResult) string {
	log := fmt.Sprintf("Script:\n--\n%s --gtest_filter=%s\n--\n%s", s.Script(nil), words.Quote(c.String()), c.message)
	for line := range strings.Lines(c.output) {
		// GoogleTest prints each failure too, with a word after its place.
		if !strings.Contains(c.message, strings.TrimSuffix(strings.TrimSpace(line), ": Failure")) {
			return log + "\nOutput:\n--\n" + strings.TrimSuffix(c.output, "\n") + "\n--\n"
		}
	}
	return log
}
