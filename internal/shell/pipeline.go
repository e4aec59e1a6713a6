package shell

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/e2elit/e2elit/internal/base/panics"
	"github.com/e2elit/e2elit/internal/proc"
)

func (s *Shell) runPipeline(ctx context.Context, commands []Command) (int, error) {
	stages := make([]*stage, len(commands))
	logSize := pipelineLogSize / 2 / len(commands)
	for i, c := range commands {
		log := proc.ClippedBuffer{Head: logSize, Tail: logSize}
		stages[i] = &stage{command: c, shown: c.Words, stdout: log, stderr: log}
	}
	defer func() {
		for _, st := range stages {
			st.closeStreams()
			_ = st.input.Close()
			_ = st.output.Close()
		}
	}()
	for _, st := range stages {
		st.err = s.setUp(ctx, st, len(stages) == 1)
		if st.err != nil {
			return s.reportError(st)
		}
	}
	if err := connect(stages); err != nil {
		for _, st := range stages {
			for _, relay := range st.drains {
				relay.Close()
			}
		}
		return 0, err
	}
	s.runStages(ctx, stages)
	if ctx.Err() == nil {
		// An error in one stage cancels the others, so report the stage that was not cancelled.
		if i := slices.IndexFunc(stages, (*stage).hasOwnError); i >= 0 {
			return s.reportError(stages[i])
		}
	}
	return s.finishPipeline(ctx, stages)
}

func (st *stage) hasOwnError() bool { return st.err != nil && !errors.Is(st.err, context.Canceled) }

// setUp does everything that can refuse a command, so that either all stages of a pipeline start or none does.
func (s *Shell) setUp(ctx context.Context, st *stage, alone bool) error {
	if err := s.prepare(ctx, st); err != nil {
		return err
	}
	if err := st.findBuiltin(alone); err != nil || st.builtin != nil {
		return err
	}
	if err := s.openStreams(ctx, st); err != nil {
		return err
	}
	return s.locate(ctx, st)
}

// reportError traces the command that kept its pipeline from running, and returns its error.
func (s *Shell) reportError(st *stage) (int, error) {
	if isHard(st.err) {
		report := stage{shown: st.shown, status: statusHardError}
		report.stderr.Head = pipelineLogSize
		_, _ = report.stderr.Write([]byte(st.err.Error()))
		s.trace.command(&report, nil, pipelineLogSize)
	}
	return 0, st.err
}

// connect makes the pipes between stages. A stage has empty input if the one before it writes elsewhere.
// The text passes through us, so that it can be shown if the pipeline fails.
func connect(stages []*stage) error {
	for i, st := range stages[:len(stages)-1] {
		if !st.uses(stdout) {
			continue
		}
		reader, writer, err := os.Pipe()
		if err != nil {
			return err
		}
		stages[i+1].input = reader
		st.piped = proc.ClippedBuffer{Head: PipeLimit / 2, Tail: PipeLimit / 2}
		relay, err := proc.Relay(writer, &st.piped)
		if err != nil {
			_ = writer.Close()
			return err
		}
		st.output = relay.File
		st.drains = append(st.drains, relay)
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
				s.openPipes = append(s.openPipes, drain)
			}
		}
	}
}

func (s *Shell) runTogether(ctx context.Context, stages []*stage) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var running sync.WaitGroup
	var firstPanic atomic.Pointer[panics.Error]
	for i, st := range stages {
		running.Go(func() {
			if caught := panics.Catch(func() { s.runStage(ctx, st) }); caught != nil {
				firstPanic.CompareAndSwap(nil, caught)
				st.err = caught
			}
			if st.err != nil {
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
	if caught := firstPanic.Load(); caught != nil {
		panic(caught) // on the caller's goroutine, where it can be recovered
	}
}

// log returns where the trace keeps what is sent to a standard descriptor.
func (st *stage) log(standard int) *proc.ClippedBuffer {
	// After "2>&1 >file" only error output arrives there, and lit labels it stderr.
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

// finishPipeline traces a pipeline that has run, and returns its status.
func (s *Shell) finishPipeline(ctx context.Context, stages []*stage) (status int, err error) {
	for _, st := range stages {
		if st.err != nil {
			st.status = statusKilled
		}
		st.status = st.negated(st.status)
		if st.status != 0 || !s.options.Pipefail {
			status = st.status
		}
	}
	if status != 0 {
		s.lastFailure = failureOf(stages)
	}
	files := redirectedOutput(stages)
	s.copyOutput(stages, files, status)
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

// countBoxes returns how many of the stages' logs have text, each of which the trace prints in a frame.
func countBoxes(stages []*stage) (count int) {
	for _, st := range stages {
		count += int(min(1, st.stdout.Len()) + min(1, st.stderr.Len()))
	}
	return count
}
