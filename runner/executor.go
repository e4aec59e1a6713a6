package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// An Executor carries out one attempt of a test whose format decides the verdict itself. It returns an error only if
// the context has ended or the machine is in trouble.
type Executor func(context.Context, Attempt) (Outcome, error)

// An Attempt is what the runner lends to an [Executor].
type Attempt struct {
	// Exec runs a program. What that leaves running is killed and reported when the attempt ends.
	Exec Exec
	// WithinLimit calls work with a context that ends after Plan.Timeout. Each call has the whole limit.
	// The status that work returns tells whether a signal to the whole job may have ended its program.
	WithinLimit func(ctx context.Context, work func(context.Context) (status int, err error)) (timedOut bool, err error)
	// IsRetry says that the attempt before this one failed.
	IsRetry bool
}

// An Outcome is what an [Executor] has found. XFAIL has been applied to it.
type Outcome struct {
	Verdict Verdict
	Log     string
	Extras  *Extras
	// Attempts and MaxAttempts are above 1 if the format has retries of its own.
	Attempts, MaxAttempts int
	Leaks                 []string // processes that the executor has killed itself
	Quarantined           bool     // all that failed is in quarantine

	Cases           []Result // as in Result
	ReplacedByCases bool
}

// Extras are what a test format can add to a verdict.
type Extras struct {
	Code         *Code // nil if the verdict says it all
	Metrics      []Metric
	MicroResults []MicroResult
}

// A Code is a format's own name for a result. It is shown in place of the verdict, which still decides the run.
type Code struct {
	Name  string // as in "CUSTOM_PASS"
	Label string // for the summary
}

// SkippedItself is the code of a test that chose not to run. Its verdict is Unsupported, because unlike
// a test that the run has Skipped, it does not make the run incomplete.
var SkippedItself = Code{Name: string(Skipped), Label: "Skipped"}

// A Metric is a value that a test has measured.
type Metric struct {
	Name string
	Text string // for people
	JSON string
}

// A MicroResult is a named part of a test. It does not affect the run's status.
type MicroResult struct {
	Name    string
	Code    string
	Failed  bool
	Log     string
	Seconds *float64 // nil if it was not timed
	Metrics []Metric
}

// CodeName returns the name under which the result is shown.
func (r *Result) CodeName() string {
	if r.Extras != nil && r.Extras.Code != nil {
		return r.Extras.Code.Name
	}
	return string(r.Verdict)
}

// runExecutor runs the plan's executor as its only step, so it waits for that step's devices.
func (a *attempt) runExecutor(ctx context.Context) error {
	defer a.closeTree(ctx)
	_, err := a.runStep(ctx, 0, func(*lease) error {
		lent := Attempt{Exec: a.shellOptions.Tree.Run, WithinLimit: a.withinWholeLimit, IsRetry: a.options.isRetry}
		outcome, err := a.plan.Executor(ctx, lent)
		if err != nil {
			return err
		}
		a.result.outcome = &outcome
		a.execution.result.Leaks = append(a.execution.result.Leaks, outcome.Leaks...)
		for _, process := range outcome.Leaks {
			a.output.addNote(leakNote + process)
		}
		_, _ = a.printed.Write([]byte(outcome.Log)) // it cannot fail
		if outcome.Verdict.commandsFailed() {
			a.output.status = 1
		}
		if outcome.Verdict == Timeout {
			return errTimeout
		}
		return nil
	})
	return err
}

func (a *attempt) withinWholeLimit(
	ctx context.Context, work func(context.Context) (status int, err error),
) (timedOut bool, err error) {
	a.timeUsed = 0
	err = a.withTimeLimit(ctx, Span{Phase: a.plan.Steps[0].Phase}, func(ctx context.Context) (err error) {
		a.output.status, err = work(ctx)
		return err
	})
	a.output.status = 0
	if errors.Is(err, errTimeout) {
		return true, nil
	}
	return false, err
}

// logWithNotes returns an executor's log, followed by the runner's own lines.
func logWithNotes(log string, notes []string) string {
	if len(notes) == 0 {
		return log
	}
	return strings.TrimPrefix(strings.TrimSuffix(log, "\n")+"\n"+strings.Join(notes, "\n")+"\n", "\n")
}

// copyTo adds to a result what only an executor knows.
func (o *Outcome) copyTo(result *Result) {
	result.Extras = o.Extras
	result.Attempts += max(o.Attempts, 1) - 1
	result.MaxAttempts += max(o.MaxAttempts, 1) - 1
	result.Quarantined = result.Quarantined || o.Quarantined
	result.Cases = o.Cases
	isFlaky := func(c Result) bool { return c.Verdict == FlakyPass }
	wouldHideFlake := result.Verdict == FlakyPass && !slices.ContainsFunc(o.Cases, isFlaky)
	result.ReplacedByCases = o.ReplacedByCases && !wouldHideFlake
	for i := range result.Cases {
		c := &result.Cases[i]
		c.Worker = result.Worker
		c.Quarantined = c.Quarantined || result.Quarantined
		c.Spans = []Span{{Phase: PhaseRun, Worker: c.Worker, Start: c.Start, Elapsed: c.Elapsed}}
	}
}
