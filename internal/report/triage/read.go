package triage

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/internal/base/hostinfo"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
)

// A source is one report that has been read.
type source struct {
	Run
	machine       string
	isNamed       bool
	couldNotStart bool
	position      int // on the command line
	file          os.FileInfo
	elapsed       time.Duration
	shard         *report.Shard
	suites        []string
	failuresOnly  bool
	whole         *report.Run // nil once a later report has taken its place
}

// A slot holds the latest of some reports. Those without a time cannot be ordered against the others until all
// have been read, so they have slots of their own.
type slot struct {
	machine          string
	shard, shards    int
	timed, buildOnly bool
}

// An index numbers the tests and causes of all reports, and keeps the reports that may be a machine's latest.
type index struct {
	mu         sync.Mutex
	names      []string
	numbers    map[string]int
	causes     map[string]int32
	devices    map[string]uint16 // the bit of each
	kinds      []cause.Kind      // like signatures
	signatures []string          // by a cause's number, which is never 0
	latest     map[slot]*source
}

func newIndex() *index {
	return &index{
		numbers: map[string]int{}, causes: map[string]int32{}, signatures: []string{""},
		kinds: []cause.Kind{""}, devices: map[string]uint16{},
		latest: map[slot]*source{},
	}
}

func (x *index) close() {
	for _, s := range x.latest {
		s.whole.Close()
	}
}

// maxReaders bounds the reports that are in memory while they are read.
const maxReaders = 8

func (x *index) readAll(ctx context.Context, inputs []Input) ([]*source, error) {
	sources := make([]*source, len(inputs))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(min(hostinfo.CPUs(), maxReaders))
	for i, input := range inputs {
		readers.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				sources[i], err = x.read(input, i)
			}
			return err
		})
	}
	return sources, readers.Wait()
}

func (x *index) read(input Input, position int) (*source, error) {
	file, err := os.Stat(input.Path)
	if err != nil {
		return nil, err
	}
	r, err := report.ReadBrief(input.Path)
	if err != nil {
		return nil, err
	}
	s := &source{
		machine: cmp.Or(input.Machine, defaultName(r)), position: position, file: file, elapsed: r.Elapsed,
		shard: r.Shard, failuresOnly: r.FailuresOnly, whole: r,
		isNamed: input.Machine != "", couldNotStart: !r.GaveUp.IsZero(),
		Run: Run{
			Reports: []string{input.Path}, Start: cmp.Or(r.Start, r.GaveUp), ExitStatus: r.ExitStatus(),
			Setup: r.Setup, Devices: r.Devices, Problems: r.Problems(),
			buildOnly: r.BuildOnly, complete: r.Stop.Kind == "" && len(r.Errors) == 0,
		},
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, t := range r.Tests {
		s.addOutcome(x.numberOf(t.FileName()), x.outcomeOf(t))
		if !slices.Contains(s.suites, t.Test.Suite) {
			s.suites = append(s.suites, t.Test.Suite)
		}
	}
	x.keepIfLatest(s)
	return s, nil
}

func (x *index) numberOf(name string) int {
	number, known := x.numbers[name]
	if !known {
		number = len(x.names)
		x.numbers[name] = number
		x.names = append(x.names, name)
	}
	return number
}

func (x *index) causeOf(t *report.Test) int32 {
	if t.Cause == nil {
		return 0
	}
	if x.causes[t.Cause.Signature] == 0 {
		x.causes[t.Cause.Signature] = int32(len(x.signatures))
		x.kinds = append(x.kinds, t.Cause.Kind)
		x.signatures = append(x.signatures, t.Cause.Signature)
	}
	return x.causes[t.Cause.Signature]
}

func (x *index) keepIfLatest(s *source) {
	key := slot{machine: s.machine, timed: !s.Start.IsZero(), buildOnly: s.buildOnly}
	if s.shard != nil {
		key.shard, key.shards = s.shard.Index, s.shard.Count
	}
	older := x.latest[key]
	if older != nil && byTime(s, older) < 0 {
		older = s
	} else {
		x.latest[key] = s
	}
	if older != nil {
		older.whole.Close()
		older.whole = nil
	}
}

func byTime(a, b *source) int { return cmp.Or(a.Start.Compare(b.Start), a.position-b.position) }

const unnamed = "unnamed"

// defaultName goes by the devices rather than the host, because a CI job's container has a new name each time.
func defaultName(r *report.Run) string {
	var devices []string
	for _, d := range r.Devices {
		backend, _, _ := strings.Cut(d.Selector, ":")
		devices = append(devices, backend+":"+cmp.Or(d.Architecture, d.Name))
	}
	slices.Sort(devices)
	name := strings.Join(slices.Compact(devices), "+")
	if r.BuildOnly {
		name = "build"
	}
	if name != "" && r.Setup.System != "" && r.Setup.System != "linux" {
		name += " on " + r.Setup.System
	}
	return cmp.Or(name, r.Setup.Host, unnamed)
}
