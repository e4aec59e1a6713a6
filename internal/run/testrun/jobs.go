package testrun

import (
	"context"
	"slices"

	"github.com/e2elit/e2elit/internal/affected"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// A jobQueue turns the selected tests into the runner's jobs, and keeps each plan until its result has come.
// Tests are planned on the workers, one at a time, so that a large suite never has all its plans in memory.
type jobQueue struct {
	items   []*selection.Item
	planner *plan.Planner
	tracker *prebuilt.Tracker
	locks   *suite.Locks
	inputs  *affected.Recorder
	// pending holds, for each job, the plans that have no result yet. A worker sets a job's entry before
	// the job sends its first event, and after that only the receiver of events touches it.
	pending [][]*plan.Plan
	digests []string // of each job's compiles; set along with pending
}

func newJobQueue(
	items []*selection.Item, planner *plan.Planner, tracker *prebuilt.Tracker, locks *suite.Locks,
) *jobQueue {
	return &jobQueue{
		items: items, planner: planner, tracker: tracker, locks: locks, inputs: affected.NewRecorder(),
		pending: make([][]*plan.Plan, len(items)), digests: make([]string, len(items)),
	}
}

// jobs returns jobs that lock their test before it is planned, because planning looks at the files of its build.
func (q *jobQueue) jobs() []runner.Job {
	jobs := make([]runner.Job, len(q.items))
	for i, item := range q.items {
		jobs[i] = runner.Job{Tests: item.Results, Plan: func() []runner.Plan { return q.plan(i) }}
		if !item.Declined {
			jobs[i].Ready = func() bool { return q.locks.TryLock(item.Test) }
			jobs[i].Context = func(ctx context.Context) context.Context { return q.inputs.Observe(ctx, item.Test) }
		}
	}
	return jobs
}

func (q *jobQueue) plan(job int) (forRunner []runner.Plan) {
	item := q.items[job]
	if item.Declined {
		return item.DeclinedPlans()
	}
	for _, p := range q.planner.Plans(item.Test) {
		if slices.Contains(item.Results, p.Test) {
			q.pending[job] = append(q.pending[job], p)
			forRunner = append(forRunner, p.Plan)
		}
	}
	q.digests[job] = affected.DigestOfCompiles(q.pending[job])
	q.tracker.Starting(item.Test, q.pending[job])
	return forRunner
}

// nextPlan returns the plan of a job's next result, or nil if the job was never planned.
func (q *jobQueue) nextPlan(job int) *plan.Plan {
	if len(q.pending[job]) == 0 {
		return nil
	}
	return q.pending[job][0]
}

// dropPlan is called when the result of nextPlan has been recorded. After a job's last, it unlocks the test.
func (q *jobQueue) dropPlan(job int) {
	q.pending[job] = slices.Delete(q.pending[job], 0, 1)
	if len(q.pending[job]) == 0 {
		q.inputs.RecordTest(q.items[job].Test, q.digests[job])
		q.locks.Unlock(q.items[job].Test)
	}
}
