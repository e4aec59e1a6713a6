// Package watch keeps a run going: whenever files are saved, it runs the tests that they affect.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/e2elit/e2elit/internal/affected"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/run/testrun"
	"github.com/e2elit/e2elit/runner"
)

// A loop has a new session for each round, so that nothing of one round can leak into the next. It opens that
// session while it waits, because probing the machine takes longer than all else between a save and a test.
type loop struct {
	options testrun.Options
	log     *diag.Log
	files   *fileWatcher
	outputs *outputGuesser

	rounds     int
	session    *testrun.Session // nil while the suites cannot be opened
	index      *affected.Index  // of the last session
	shown      map[string]bool  // the messages of opening, which would otherwise come again in each round
	changed    map[string]bool  // files that no round has dealt with
	unfinished map[string]bool  // tests, by name
}

// Run returns when ctx ends, or with an error if it cannot begin or cannot watch.
func Run(ctx context.Context, options *testrun.Options) error {
	if err := errors.Join(options.ReadChoices(), testrun.CheckOutputs(options)); err != nil {
		return err
	}
	files, err := newFileWatcher(options.OwnFiles())
	if err != nil {
		return err
	}
	defer files.close()
	log := options.Workspace.Suite.Log
	l := &loop{
		options: *options, log: log, files: files, outputs: &outputGuesser{log, map[string]suspect{}},
		shown: map[string]bool{}, changed: map[string]bool{}, unfinished: map[string]bool{},
	}
	defer l.closeSession()
	if err := l.open(ctx); err != nil {
		return err
	}
	l.options.Workspace.Suite.Printed = io.Discard
	err = l.runRound(ctx)
	for err == nil {
		err = l.next(ctx)
	}
	return err
}

func (l *loop) closeSession() {
	if l.session != nil {
		l.session.Close()
		l.session = nil
	}
}

// open replaces the session, and watches what its tests depend on.
func (l *loop) open(ctx context.Context) (err error) {
	l.closeSession()
	options := l.options
	options.Workspace.Suite.Log = l.log.Filtered(func(line string) bool {
		isNew := !l.shown[line]
		l.shown[line] = true
		return isNew
	})
	if l.session, err = testrun.Open(ctx, &options); err != nil {
		return err
	}
	l.index = l.session.Index()
	return l.files.watch(l.index, l.session.OwnFolders())
}

// reopen reports a fault of the suite and goes on, because the next save may mend it.
func (l *loop) reopen(ctx context.Context) error {
	err := l.open(ctx)
	if err == nil || l.session != nil || ctx.Err() != nil {
		return err
	}
	fmt.Fprintf(l.options.Stderr, "e2elit: error: %v\n", err)
	return nil
}

// next waits for changes, unless some have cut the last round short, and runs what they affect.
func (l *loop) next(ctx context.Context) error {
	if err := l.reopen(ctx); err != nil {
		return err
	}
	if len(l.changed) > 0 && l.session != nil && l.limitSession() {
		return l.runRound(ctx)
	}
	fmt.Fprintln(l.options.Stdout, "\nWatching for changes. Press Ctrl-C to stop.")
	for {
		saved, err := l.files.await(ctx)
		if err != nil {
			return err
		}
		l.outputs.sawWhileIdle(saved)
		l.addChanges(saved)
		if l.session == nil || l.index.NeedsReopening(saved) {
			if err := l.reopen(ctx); err != nil {
				return err
			}
		}
		if l.session != nil && l.limitSession() {
			return l.runRound(ctx)
		}
	}
}

func (l *loop) addChanges(paths []string) {
	for _, path := range paths {
		l.changed[path] = true
	}
}

// limitSession has the session run the affected tests and the unfinished ones. It reports whether there are any.
func (l *loop) limitSession() bool {
	changed := slices.Sorted(maps.Keys(l.changed))
	clear(l.changed)
	tests := l.index.Affected(changed)
	for i := range l.session.Found.Tests {
		if test := &l.session.Found.Tests[i]; l.unfinished[test.Name()] {
			tests[test] = "it was not finished"
		}
	}
	l.session.LimitTo(tests)
	verdict := ", which affects no test"
	if len(tests) > 0 {
		verdict = ""
	}
	fmt.Fprintf(l.options.Stdout, "\nChanged: %s%s\n", diag.ListSome(shortened(changed)), verdict)
	return len(tests) > 0
}

// runRound runs the session's tests until they end, or until a save affects a test.
func (l *loop) runRound(ctx context.Context) error {
	selected, err := l.session.Select(ctx)
	_, isFine := errors.AsType[selection.NothingChosen](err)
	l.rounds++
	switch {
	case err != nil && !isFine && l.rounds == 1:
		return err
	case err != nil:
		fmt.Fprintf(l.options.Stdout, "Nothing to run: %v.\n", err)
		return nil
	}
	roundCtx, stop := context.WithCancelCause(ctx)
	watched := make(chan error, 1)
	go func() { watched <- l.stopAtSave(roundCtx, stop) }()
	record, err := l.session.Execute(roundCtx, selected)
	wasStopped := errors.Is(context.Cause(roundCtx), report.ErrRestart)
	stop(nil)
	if watchErr := <-watched; watchErr != nil || err != nil && !wasStopped {
		return errors.Join(watchErr, err)
	}
	l.noteUnfinished(selected, record, wasStopped)
	if record != nil && record.Stop.Kind == report.OutputClosed {
		return report.ErrOutputClosed
	}
	// What the tests wrote last has not been delivered yet.
	l.addChanges(l.outputs.withoutOutputs(l.files.drain(), l.index))
	return context.Cause(ctx)
}

// stopAtSave owns the loop's changes while a round runs.
func (l *loop) stopAtSave(ctx context.Context, stop context.CancelCauseFunc) error {
	for {
		saved, err := l.files.await(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			stop(err)
			return err
		}
		saved = l.outputs.withoutOutputs(saved, l.index)
		l.addChanges(saved)
		if len(l.index.Affected(saved)) > 0 {
			stop(report.ErrRestart)
		}
	}
}

// noteUnfinished accepts a nil selection or record.
func (l *loop) noteUnfinished(selected *selection.Selection, record *report.Run, wasStopped bool) {
	clear(l.unfinished)
	switch {
	case !wasStopped:
	case record != nil:
		for _, t := range record.WithoutCases() {
			if t.Verdict == runner.Skipped {
				l.unfinished[t.FileName()] = true
			}
		}
	case selected != nil:
		for _, item := range selected.Chosen {
			l.unfinished[item.Name] = true
		}
	}
}
