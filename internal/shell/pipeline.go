package shell

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/e2elit/e2elit/internal/proc"
)

func (s *Shell) runPipeline(ctx context.Context, commands []command) (int, error) {
	stages := make([]*stage, len(commands))
	kept := pipelineLogSize / 2 / len(commands)
	for i, c := range commands {
		log := proc.ClippedBuffer{Head: kept, Tail: kept}
		stages[i] = &stage{command: c, shown: c.words, stdout: log, stderr: log}
	}
	defer func() {
		for _, st := range stages {
			st.closeStreams()
			_, _ = st.input.Close(), st.output.Close()
		}
	}()
	for _, st := range stages {
		if st.err = s.setUp(ctx, st, len(stages) == 1); st.err != nil {
			return s.abandon(st)
		}
	}
	if err := connect(stages); err != nil {
		return 0, err
	}
	s.runStages(ctx, stages)
	if ctx.Err() == nil {
		// Stages that were cancelled are victims of the one that failed.
		if i := slices.IndexFunc(stages, (*stage).broke); i >= 0 {
			return s.abandon(stages[i])
		}
	}
	return s.conclude(ctx, stages)
}

func (st *stage) broke() bool { return st.err != nil && !errors.Is(st.err, context.Canceled) }

// setUp does everything that can refuse a command, so that a pipeline starts whole or not at all.
func (s *Shell) setUp(ctx context.Context, st *stage, alone bool) error {
	if err := s.prepare(ctx, st); err != nil {
		return err
	}
	if run, ok := builtins[st.name()]; ok && (alone || st.name() != "echo") {
		return st.adopt(run, alone)
	}
	if err := s.openStreams(ctx, st); err != nil {
		return err
	}
	return s.locate(ctx, st)
}

// abandon traces the command that kept its pipeline from running, and returns its error.
func (s *Shell) abandon(st *stage) (int, error) {
	if isHard(st.err) {
		report := stage{shown: st.shown, status: statusHardError, stderr: proc.ClippedBuffer{Head: pipelineLogSize}}
		_, _ = report.stderr.Write([]byte(st.err.Error()))
		s.trace.command(&report, nil, pipelineLogSize)
	}
	return 0, st.err
}

// connect makes the pipes between neighbours. A stage whose neighbour writes elsewhere has empty input.
func connect(stages []*stage) (err error) {
	for i, st := range stages[:len(stages)-1] {
		if st.uses(stdout) {
			if stages[i+1].input, st.output, err = os.Pipe(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Shell) runStages(ctx context.Context, stages []*stage) {
	if len(stages) == 1 {
		s.runStage(ctx, stages[0])
	} else {
		s.runTogether(ctx, stages)
	}
	for _, st := range stages {
		for _, drain := range st.drains {
			if drain.Detach(&s.trace.background) {
				drain.Close()
			} else {
				s.held = append(s.held, drain)
			}
		}
	}
}

func (s *Shell) runTogether(ctx context.Context, stages []*stage) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var running sync.WaitGroup
	for i, st := range stages {
		running.Go(func() {
			if s.runStage(ctx, st); st.err != nil {
				cancel()
			}
			_ = st.output.Close()
			if st.input != nil {
				// As in lit, what a command leaves unread is logged, and its writer never sees SIGPIPE.
				st.drains = append(st.drains, proc.DrainPipe(st.input, stages[i-1].log(stdout)))
				st.input = nil
			}
		})
	}
	running.Wait()
}

// log returns where the trace keeps what is sent to a standard descriptor.
func (st *stage) log(standard int) *proc.ClippedBuffer {
	// After "2>&1 >file" only errors arrive there, and lit calls them so.
	onlyErrors := st.streams[stdout].file != nil && st.streams[stderr] == stream{standard: stdout}
	if standard == stderr || onlyErrors {
		return &st.stderr
	}
	return &st.stdout
}

func (s *Shell) runStage(ctx context.Context, st *stage) {
	switch {
	case st.builtin != nil:
		st.status, st.err = st.builtin(ctx, s, st)
		if st.err != nil {
			st.shown = st.words
		}
	case st.utility != nil:
		st.status, st.err = s.runUtility(ctx, st)
	default:
		st.status, st.err = s.runProgram(ctx, st)
	}
	st.closeStreams()
}

// conclude traces a pipeline that has run, and returns its status.
func (s *Shell) conclude(ctx context.Context, stages []*stage) (status int, err error) {
	for _, st := range stages {
		if st.err != nil {
			st.status = statusKilled
		}
		st.status = st.negated(st.status)
		if st.status != 0 || !s.options.Pipefail {
			status = st.status
		}
	}
	files := redirectedOutput(stages)
	boxSize := pipelineLogSize / max(1, countBoxes(stages))
	for _, st := range stages {
		s.trace.command(st, files, boxSize)
		if ctx.Err() != nil {
			s.trace.timedOut()
		} else if s.options.UpdateTest != "" {
			err = cmp.Or(err, s.update(st))
		}
	}
	return status, err
}

func countBoxes(stages []*stage) (count int) {
	for _, st := range stages {
		count += int(min(1, st.stdout.Len()) + min(1, st.stderr.Len()))
	}
	return count
}
