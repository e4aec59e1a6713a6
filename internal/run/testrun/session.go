package testrun

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/affected"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/workspace"
)

// A Session is a run whose suites are open. It executes tests at most once, and must be closed.
type Session struct {
	*workspace.Workspace
	// Index tells what the tests depend on. It is made on first use.
	Index func() *affected.Index

	options    *Options
	quarantine *quarantine
	limit      affected.Tests // nil unless LimitTo was called
}

// Open finds the tests. It returns an error if the paths name none.
func Open(ctx context.Context, options *Options) (*Session, error) {
	if err := options.ReadChoices(); err != nil {
		return nil, err
	}
	quarantine, err := readQuarantine(options.QuarantineFile)
	if err != nil {
		return nil, fmt.Errorf("--quarantine: %w", err)
	}
	o := options.Workspace
	o.Plan.Quarantined = quarantine.contains
	o.Live.KeepMasks = o.Plan.Spread
	o.Suite.LitConfig.Order = string(options.Selection.Order)
	o.Suite.AcrossMachines = options.Selection.Shards > 0
	o.Suite.LitConfig.UpdateTests = options.Runner.UpdateTests
	w, err := workspace.Open(ctx, options.Paths, o)
	if err != nil {
		return nil, err
	}
	if len(w.Found.Tests) == 0 {
		w.Close()
		return nil, suite.ErrNoTests
	}
	quarantine.warnOfUnmatched(w, options)
	s := &Session{Workspace: w, options: options, quarantine: quarantine}
	s.Index = sync.OnceValue(func() *affected.Index { return affected.NewIndex(w.Found, w.Planner) })
	if o.WillExecute {
		s.noteDroppedVariables()
	}
	return s, nil
}

// noteDroppedVariables names the settings of the runtime that the user has made, and that the tests will not see.
func (s *Session) noteDroppedVariables() {
	var dropped []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		_, isGiven := environ.Lookup(s.options.Workspace.Variables, name)
		drops := func(s *suite.Suite) bool { return s.Machine != nil && s.Root.Environment[name] == "" }
		if textmatch.HasAnyPrefix(name, "SYCL_", "UR_") && value != "" && !isGiven &&
			slices.ContainsFunc(s.Found.Suites, drops) {
			dropped = append(dropped, name)
		}
	}
	if len(dropped) > 0 {
		slices.Sort(dropped)
		s.options.log().Notef("the tests do not get %s from this environment; to set a variable for them, "+
			"give --env NAME=VALUE", strings.Join(dropped, ", "))
	}
}
