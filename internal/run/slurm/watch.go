package slurm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
)

const (
	mostSubmissions = 3
	readEvery       = 500 * time.Millisecond
	// Slurm's manual asks programs to spare the controller, so squeue is called less often as a run goes on.
	leastQueryPause, mostQueryPause = time.Second, 30 * time.Second
	// fileDelay is how long NFS may hide a new file by default (acdirmax).
	fileDelay = time.Minute
	// longestDoubt is how long a finished shard waits for Slurm to confirm that it was not stopped.
	longestDoubt = time.Minute
	// longestSilence is how long squeue may fail while no shard writes anything.
	longestSilence = 10 * time.Minute
	// stopDelay is how long shards get to end their tests and journals.
	stopDelay = 3 * time.Second
)

// watch returns nil when every shard is closed, and otherwise the reason to stop.
func (r *run) watch(ctx context.Context) error {
	start := time.Now()
	lastNews, lastQuery, failing := start, start, false
	for {
		if r.readFiles() {
			lastNews = time.Now()
		}
		if time.Since(lastQuery) >= r.queryPause(time.Since(start)) {
			err := r.query(ctx)
			switch {
			case err == nil || ctx.Err() != nil:
				lastNews = time.Now()
			case time.Since(lastNews) > longestSilence:
				return fmt.Errorf("nothing was heard of the shards for %v: %w", longestSilence, err)
			case !failing:
				r.Log.Warnf("%v; trying again", err)
			}
			failing, lastQuery = err != nil, time.Now()
		}
		if len(r.open()) == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(readEvery):
		}
	}
}

func (r *run) queryPause(elapsed time.Duration) time.Duration {
	if !slices.ContainsFunc(r.open(), func(s *shard) bool { return !s.finished() }) {
		return leastQueryPause // only Slurm's word is missing
	}
	return min(max(elapsed/10, leastQueryPause), mostQueryPause)
}

func (r *run) open() []*shard {
	return slices.DeleteFunc(slices.Clone(r.shards), func(s *shard) bool { return s.closed })
}

func (r *run) openJobs() (jobs []job) {
	for _, s := range r.open() {
		if !slices.Contains(jobs, s.job) {
			jobs = append(jobs, s.job)
		}
	}
	return jobs
}

// readFiles shows what the shards have written, and closes those that finished long ago.
func (r *run) readFiles() (news bool) {
	entries, _ := os.ReadDir(r.dir) // what is missed now is found next time
	for _, entry := range entries {
		id, ok := parseAttempt(entry.Name())
		if ok && r.attempts[id] == nil && id.shard >= 1 && id.shard <= len(r.shards) {
			r.addAttempt(newAttempt(id, filepath.Join(r.dir, strings.TrimSuffix(entry.Name(), messagesSuffix))))
		}
	}
	for _, s := range r.open() {
		if a := s.latest(); a != nil && a.follow(r.progress) {
			news = true
		}
		if s.finished() && time.Since(s.latest().endedAt) > longestDoubt {
			s.accept()
		}
	}
	return news
}

func (r *run) addAttempt(a *attempt) {
	s := r.shards[a.shard-1]
	r.attempts[a.attemptID], s.attempts = a, append(s.attempts, a)
	if a.restarts > 0 {
		r.Log.Notef("Slurm has started shard %d again", a.shard)
	}
}

// announce tells of problems at once, unless the summary is about to.
func (r *run) announce() {
	goesOn := slices.ContainsFunc(r.open(), func(s *shard) bool { return !s.finished() })
	for _, s := range r.shards {
		if goesOn && s.problem != "" && r.Log.First(s.problem) {
			r.Log.Warnf("shard %d: %s", s.number, s.problem)
		}
	}
}

// query asks Slurm about the open shards, and acts on those whose tasks are over.
func (r *run) query(ctx context.Context) error {
	tasks := map[job]map[int]task{}
	for _, j := range r.openJobs() {
		var err error
		if tasks[j], err = r.client.tasks(ctx, j); err != nil {
			return err
		}
	}
	taskOf := func(s *shard) task { return cmp.Or(tasks[s.job][s.number], tasks[s.job][unstarted]) }
	r.noteWaiting(taskOf)
	r.readFiles() // a shard may have ended since the last look
	lost := slices.DeleteFunc(r.open(), func(s *shard) bool { return !r.judge(s, taskOf(s)) })
	if len(lost) > 0 && ctx.Err() == nil {
		r.resubmit(lost)
	}
	r.announce()
	return nil
}

// noteWaiting tells why tasks wait. One that waits although it had started was requeued.
func (r *run) noteWaiting(taskOf func(*shard) task) {
	waiting := map[string][]int{}
	for _, s := range r.open() {
		t := taskOf(s)
		if !slices.Contains(queuedStates, t.state) {
			continue
		}
		if waiting[t.reason] = append(waiting[t.reason], s.number); s.latest() != nil {
			s.latest().requeued = true
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(waiting)) {
		if reason != "None" && r.Log.First("waiting: "+reason) {
			r.Log.Notef("%s waiting in the queue (%s)", named(waiting[reason]), reason)
		}
	}
}

// judge reports whether a shard is to be submitted again. It closes one that has ended or is given up.
func (r *run) judge(s *shard, t task) (again bool) {
	e, over := s.ending(t)
	if !over {
		s.endedAt = time.Time{}
		return false
	}
	if e.own && s.finished() {
		s.accept()
		return false
	}
	if s.endedAt.IsZero() {
		s.endedAt = time.Now()
	}
	if e.late && time.Since(s.endedAt) < fileDelay {
		return false
	}
	if t.node != "" {
		e.cause = "on " + t.node + ", " + e.cause
	}
	switch {
	case !e.lost:
		s.closed, s.problem = true, e.cause
	case s.submissions == mostSubmissions:
		s.closed, s.problem = true, fmt.Sprintf("lost %d times; the last time, %s", s.submissions, e.cause)
	default:
		r.Log.Warnf("shard %d is lost: %s", s.number, e.cause)
	}
	return !s.closed
}

func (r *run) resubmit(lost []*shard) {
	if err := r.submit(lost); err != nil {
		for _, s := range lost {
			s.closed, s.problem = true, "lost, and then "+err.Error()
		}
	}
}

// cancel ends the jobs. Plain scancel signals the tests too, which would count as their failures,
// so the shards are first asked to stop by themselves. The last call covers whatever the others missed.
func (r *run) cancel() {
	jobs := r.openJobs()
	for _, j := range jobs {
		if r.client.cancel(j, "--state=PENDING") == nil {
			_ = r.client.cancel(j, "--state=RUNNING", "--batch", "--signal=TERM")
		}
	}
	running := func(s *shard) bool { return s.latest() != nil && s.outcome() == nil }
	for deadline := time.Now().Add(stopDelay); ; time.Sleep(readEvery / 10) {
		if r.readFiles(); !slices.ContainsFunc(r.open(), running) || time.Now().After(deadline) {
			break
		}
	}
	for _, j := range jobs {
		if err := r.client.cancel(j); err != nil {
			r.Log.Report(diag.Error, "", err.Error())
		} else {
			r.Log.Notef("cancelled job %s", j.id)
		}
	}
}
