// Package debugrun takes one test up to a line, and starts that line's program under a debugger.
package debugrun

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/proc/debugger"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/run/testrun"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// Options are those of `e2elit debug` that a run does not have.
type Options struct {
	Line int // 0 for the one that fails
	Tool debugger.Tool
	// LendTerminal is called before the tool starts, and its result afterwards. Ctrl-C is the tool's meanwhile.
	LendTerminal func() (takeBack func())
}

// A job is one test on its way to the debugger.
type job struct {
	options Options
	run     *testrun.Options
	log     *diag.Log
	test    *suite.Test
	runner  runner.Options
}

// Run returns the tool's exit status, or 1 if a line before the chosen one fails.
func Run(ctx context.Context, run *testrun.Options, options Options) (status int, err error) {
	s, err := testrun.Open(ctx, run)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	item, err := onlyTest(ctx, s)
	if err != nil {
		return 0, err
	}
	j := &job{options: options, run: run, log: run.Workspace.Suite.Log, test: item.Test}
	locks := suite.NewLocks(j.log)
	defer locks.Close()
	if run.Workspace.Archives.In != "" {
		if _, err := s.TrackBuilds(ctx, &selection.Selection{Chosen: []*selection.Item{item}}, locks); err != nil {
			return 0, err
		}
	}
	if j.runner, err = s.RunnerOptions(); err != nil {
		return 0, err
	}
	err = locks.WithAll(ctx, []*suite.Test{item.Test}, func() (err error) {
		plans := slices.DeleteFunc(s.Planner.Plans(item.Test), func(p *plan.Plan) bool {
			return !slices.Contains(item.Results, p.Test)
		})
		status, err = j.debug(ctx, plans)
		return err
	})
	return status, err
}

func onlyTest(ctx context.Context, s *testrun.Session) (*selection.Item, error) {
	selected, err := s.Select(ctx)
	if err != nil {
		return nil, err
	}
	if selected == nil || len(selected.Chosen) == 0 {
		return nil, errors.New("the options leave no test to debug")
	}
	var names []string
	for _, item := range selected.Chosen {
		if item.Test.Source() != selected.Chosen[0].Test.Source() || len(names) == 0 { // shards share a program
			names = append(names, item.Name)
		}
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("debug takes one test, but these are %d: %s", len(names), diag.ListSome(names))
	}
	return selected.Chosen[0], nil
}

func (j *job) debug(ctx context.Context, plans []*plan.Plan) (status int, err error) {
	name := j.test.Name()
	first := plans[0]
	if plans = slices.DeleteFunc(plans, func(p *plan.Plan) bool { return p.Verdict != "" }); len(plans) == 0 {
		return 0, fmt.Errorf("%s is %s here, so there is nothing to debug: %s; "+
			"`e2elit explain` says more, and --param sycl_devices=... chooses another device",
			name, first.Verdict, first.Reason)
	}
	switch p := plans[0]; {
	case p.Interpreter == runner.Executable || plan.IsShard(j.test):
		program := j.test.Source()
		return j.start(ctx, proc.Command{Path: program, Args: []string{filepath.Base(program)}, Env: p.Env})
	case p.Interpreter == runner.Delegated:
		return 0, fmt.Errorf("%s is run by Python, because %s, so e2elit does not know its commands; "+
			"run it with -a, and take them from its log", name, j.test.Dir.WhyPython())
	}
	t, err := j.chooseTarget(ctx, plans)
	if err == nil {
		status, err = j.runUpTo(ctx, t)
	}
	if failed, isOfTest := errors.AsType[lineFailed](err); isOfTest {
		fmt.Fprint(j.run.Stdout, failed.log)
		j.log.Report(diag.Error, "", failed.Error())
		return 1, nil
	}
	return status, err
}

// A lineFailed error is a line that has to pass before there is a program to debug.
type lineFailed struct {
	line int
	log  string
}

func (e lineFailed) Error() string {
	const format = "line %d fails, so the debugger is not started; to debug that line itself, give --line %[1]d"
	return fmt.Sprintf(format, e.line)
}
