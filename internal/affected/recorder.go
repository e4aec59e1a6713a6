package affected

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/e2elit/e2elit/internal/cache"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// A Recorder notes what the compiles of a run's tests read. It is safe for concurrent use.
type Recorder struct {
	start func() time.Time // taken before the first compile

	mu      sync.Mutex
	records map[*suite.Suite]*record
	running map[*suite.Test]*observed
}

// observed is what the cache has reported of a test so far.
type observed struct {
	inputs   []int
	compiles int
	hasGap   bool // the cache could not follow a compile, or a compile was not reached
}

// NewRecorder returns an empty recorder.
func NewRecorder() *Recorder {
	return &Recorder{
		start:   sync.OnceValue(host.ClockBarrier),
		records: map[*suite.Suite]*record{}, running: map[*suite.Test]*observed{},
	}
}

// Observe returns the context for the commands of a test.
func (r *Recorder) Observe(ctx context.Context, test *suite.Test) context.Context {
	if test.Suite.Machine == nil { // only a SYCL suite has a cache
		return ctx
	}
	r.start()
	return cache.WithObserver(ctx, func(inputs []facts.Fact) {
		r.mu.Lock()
		defer r.mu.Unlock()
		o := r.observedOf(test)
		o.compiles++
		o.hasGap = o.hasGap || inputs == nil
		for _, fact := range inputs {
			if isFile, isAbsent := fact.IsAboutFile(); isFile {
				o.inputs = append(o.inputs, r.records[test.Suite].numberOf(input{fact.Path, isAbsent}))
			}
		}
	})
}

func (r *Recorder) observedOf(test *suite.Test) *observed {
	if r.records[test.Suite] == nil {
		r.records[test.Suite] = newRecord()
	}
	if r.running[test] == nil {
		r.running[test] = &observed{}
	}
	return r.running[test]
}

// AddResult takes the result of one of a test's plans.
func (r *Recorder) AddResult(test *suite.Test, p *plan.Plan, result *runner.Result) {
	if p.Compiles() == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.observedOf(test)
	isUnreached := func(step runner.Step) bool {
		return step.Compiles && result.Failure != nil && step.Line > result.Failure.Line
	}
	o.hasGap = o.hasGap || !result.Verdict.Executed() || o.compiles < p.Compiles() ||
		slices.ContainsFunc(p.Steps, isUnreached)
}

// RecordTest follows a test's last result, and takes the digest of its compiles. With a gap, its earlier entry
// stands: that is either still true, or older than one of its inputs.
func (r *Recorder) RecordTest(test *suite.Test, compiles string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o := r.running[test]; o != nil && !o.hasGap {
		r.records[test.Suite].Tests[test.Path] = compiled{compiles, r.start(), newNumberSet(o.inputs)}
	}
	delete(r.running, test)
}

// Save adds what was recorded to the file in each execution root.
func (r *Recorder) Save() (err error) {
	for s, record := range r.records {
		if len(record.Tests) > 0 {
			err = errors.Join(err, record.addTo(s.ExecRoot))
		}
	}
	return err
}

// DigestOfCompiles identifies the compile commands of a test's plans. It is empty if they have none.
func DigestOfCompiles(plans []*plan.Plan) string {
	var commands []string
	for _, p := range plans {
		for _, step := range p.Steps {
			if step.Compiles && !slices.Contains(commands, step.Command) {
				commands = append(commands, step.Command)
			}
		}
	}
	if len(commands) == 0 {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", commands))
	return string(sum[:16])
}
