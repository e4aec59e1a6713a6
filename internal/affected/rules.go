package affected

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
)

// A change is a file that has changed, or a support file that mentions one.
type change struct {
	path      string
	mentions  *change // nil if it has changed itself
	isTest    bool
	isInSuite bool
	isUsed    atomic.Bool // some test or support file is known to depend on it
}

// A query applies the rules to one set of changes.
type query struct {
	index   *Index
	changes []*change
	byPath  map[string]*change
	byWord  map[string]string // the changes that are not tests, as wordsOf has them
	inputs  map[*suiteIndex][]inputState
}

// An inputState is what has become of one recorded input.
type inputState struct {
	path      string
	change    *change
	changedAt int64 // in nanoseconds
}

// Affected returns, for each test that the changed files may affect, the reason. The paths must be absolute.
func (x *Index) Affected(changed []string) map[*suite.Test]string {
	q := x.newQuery(changed)
	reasons := map[*suite.Test]string{}
	if len(q.changes) == 0 {
		return reasons
	}
	q.addMentionsBySupport()
	q.addMentionsOfTests()
	q.byWord = wordsOf(q.changes, func(c *change) bool { return !c.isTest })
	q.markNamed()
	for _, s := range x.suites {
		q.inputs[s] = q.statesOfInputs(s)
	}
	certain := make([]string, len(x.tests))
	inParallel(len(x.tests), func(i int) { certain[i] = q.certainReason(x.tests[i]) })
	for i, t := range x.tests {
		if certain[i] == "" {
			certain[i] = q.doubt(t)
		}
		if certain[i] != "" {
			reasons[t.test] = certain[i]
		}
	}
	return reasons
}

func (x *Index) newQuery(changed []string) *query {
	q := &query{
		index: x, byPath: map[string]*change{}, inputs: map[*suiteIndex][]inputState{},
	}
	for _, path := range changed {
		forms, _ := x.paths.forms(path)
		for _, form := range forms {
			if !x.IsOutput(form) {
				q.add(form, nil)
			}
		}
	}
	return q
}

// add takes a file that has changed or, unless mentions is nil, that has the name of that change.
func (q *query) add(path string, mentions *change) {
	if q.byPath[path] != nil {
		return
	}
	c := &change{path: path, mentions: mentions, isTest: q.index.sources[path]}
	c.isInSuite = slices.ContainsFunc(q.index.suites, func(s *suiteIndex) bool { return isWithin(path, s.SourceRoot) })
	if mentions != nil {
		mentions.isUsed.Store(true)
	}
	q.changes = append(q.changes, c)
	q.byPath[c.path] = c
}

func (q *query) statesOfInputs(s *suiteIndex) []inputState {
	const gone = 1<<63 - 1
	states := make([]inputState, len(s.record.Inputs))
	inParallel(len(states), func(i int) {
		in := s.record.Inputs[i]
		forms, state := q.index.paths.forms(in.Path)
		states[i].path = forms[0]
		switch {
		case q.index.IsOutput(forms[0]):
			return
		case state != nil:
			states[i].changedAt = host.StampOf(state).Ctime
		case !in.Absent:
			states[i].changedAt = gone
		}
		if states[i].change = q.changeAt(forms); states[i].change != nil && !in.Absent {
			states[i].change.isUsed.Store(true)
		}
	})
	return states
}

func (q *query) markNamed() {
	for _, named := range q.index.named.Range {
		if c := q.changeAt(named.(namedPath).forms); c != nil {
			c.isUsed.Store(true)
		}
	}
}

func (q *query) changeAt(forms []string) (c *change) {
	for _, form := range forms {
		c = cmp.Or(c, q.byPath[form])
	}
	return c
}

func (t *testIndex) nameOf(path string) string { return plan.Relative(t.suite.SourceRoot, path) }

// describe names a change for a test's reason.
func (t *testIndex) describe(c *change) string {
	c.isUsed.Store(true)
	name := t.nameOf(c.path)
	if c.mentions != nil {
		return name + ", which mentions " + t.describe(c.mentions)
	}
	return name
}

// certainReason returns a reason that ties the test to one of the changes, or "".
func (q *query) certainReason(t *testIndex) string {
	if c := q.changeAt(t.source); c != nil {
		if c.mentions != nil {
			return "it mentions " + t.describe(c.mentions)
		}
		return "its source has changed"
	}
	for _, c := range q.changes {
		switch folder := t.suite.configuredFolder(c); {
		case isWithin(t.source[0], folder) || folder == t.suite.SourceRoot:
			return "it is configured by " + t.describe(c)
		case t.suite.isOfToolchain(c.path):
			return "its toolchain has " + t.describe(c)
		case IsLibrary(c.path) && t.executes:
			return "its programs may load " + t.describe(c)
		}
	}
	if !t.executes {
		return ""
	}
	if reason := cmp.Or(q.readByCompile(t), q.namedByCommand(t)); reason != "" {
		return reason
	}
	// A source's name in the text is most likely an #include of another file with that name.
	isUnexplained := func(path string) bool {
		return !IsSource(path) || !q.hasInput(t, func(in inputState) bool {
			return filepath.Base(in.path) == filepath.Base(path)
		})
	}
	if path := firstMention(t.source[0], q.byWord, isUnexplained); path != "" {
		return "it mentions " + t.describe(q.byPath[path])
	}
	return ""
}

// configuredFolder returns the folder whose tests a file configures, or "".
func (s *suiteIndex) configuredFolder(c *change) string {
	dir := filepath.Dir(c.path)
	switch {
	case isConfig(c.path) && isWithin(dir, s.SourceRoot):
		return dir
	case isConfig(c.path) && dir == s.Home, dir == s.SourceRoot && hasExtension(c.path, ".py") && !c.isTest:
		return s.SourceRoot
	}
	return ""
}

func (s *suiteIndex) isOfToolchain(path string) bool {
	return !IsSource(path) && slices.ContainsFunc(s.toolchain, func(dir string) bool { return isWithin(path, dir) })
}

// hasInput is also true for a damaged entry.
func (q *query) hasInput(t *testIndex, matches func(inputState) bool) bool {
	if t.compiled == nil {
		return false
	}
	states := q.inputs[t.suite]
	for number := range t.compiled.Inputs.all() {
		if number < 0 || number >= len(states) {
			return matches(inputState{path: recordName, changedAt: 1<<63 - 1})
		}
		if matches(states[number]) {
			return true
		}
	}
	return false
}

// readByCompile also takes any input that has changed since it was recorded, because the test may now read others.
func (q *query) readByCompile(t *testIndex) (reason string) {
	if t.compiled == nil {
		return ""
	}
	recordedAt := t.compiled.Time.UnixNano()
	q.hasInput(t, func(in inputState) bool {
		if in.change != nil {
			reason = "its compiles depend on " + t.describe(in.change)
		} else if in.changedAt > recordedAt && reason == "" {
			reason = "its compiles depend on " + t.nameOf(in.path) +
				", which has changed since they were recorded"
		}
		return in.change != nil
	})
	return reason
}

func (q *query) namedByCommand(t *testIndex) string {
	for _, named := range t.named {
		if c := q.changeAt(named.forms); c != nil {
			return "its commands name " + t.describe(c)
		}
	}
	for _, named := range t.named {
		if !named.isFolder && !named.isScript {
			continue
		}
		path := named.forms[len(named.forms)-1]
		for _, c := range q.changes {
			switch isSource := IsSource(c.path); {
			case c.isTest || isConfig(c.path):
			case named.isFolder && isWithin(c.path, path) && (!isSource || !named.byCompile):
				return "its commands name a folder that holds " + t.describe(c)
			case named.isScript && isWithin(c.path, filepath.Dir(path)) && !isSource && !isDocument(c.path):
				return "it runs " + t.nameOf(path) + ", which may read " + t.describe(c)
			}
		}
	}
	return ""
}

// doubt returns why a test may be affected although nothing ties it to a change, or "".
// It needs to know which changes the certain reasons have used.
func (q *query) doubt(t *testIndex) string {
	for _, c := range q.changes {
		owner, _, isInInputs := strings.Cut(c.path, inputsFolder)
		switch isUnused := !c.isUsed.Load(); {
		case !c.isInSuite && isUnused && mayBeBuilt(c.path):
			return "its tools or libraries may be built from " + t.nameOf(c.path)
		case !t.executes:
		case t.unknown != "" && !t.hasRun:
			return t.unknown
		case c.isTest || isConfig(c.path) || isDocument(c.path):
		case t.unknown != "":
			return t.unknown
		case t.readsSources && IsSource(c.path):
			return "it gives C++ code to a program that may include " + t.nameOf(c.path)
		case isInInputs && c.isInSuite && isUnused && !IsSource(c.path) && isWithin(t.source[0], owner):
			return "it may read " + t.nameOf(c.path) + ", which no test is known to read"
		}
	}
	return ""
}
