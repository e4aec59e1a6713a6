package affected

import (
	"cmp"
	"path/filepath"
	"slices"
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
	isUsed    atomic.Bool // some test or support file is known to depend on it, which leaves less doubt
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

// Tests holds the reason why each test is affected. Nil stands for all tests.
type Tests map[*suite.Test]string

// Include reports whether a test is among them.
func (tests Tests) Include(test *suite.Test) bool { return tests == nil || tests[test] != "" }

// Affected returns the tests that the changed files may affect, and never nil. The paths must be absolute.
func (x *Index) Affected(changed []string) Tests {
	q := x.newQuery(changed)
	affected := Tests{}
	if len(q.changes) == 0 {
		return affected
	}
	q.addMentionsBySupport()
	q.addMentionsOfTests()
	q.byWord = wordsOf(q.changes, func(c *change) bool { return !c.isTest })
	q.markNamed()
	for _, s := range x.suites {
		q.inputs[s] = q.statesOfInputs(s)
	}
	ties := make([]tie, len(x.tests))
	inParallel(len(x.tests), func(i int) { ties[i] = q.findTie(x.tests[i]) })
	for _, found := range ties {
		if found.change != nil {
			found.change.isUsed.Store(true)
		}
	}
	for i, t := range x.tests {
		reason := ties[i].how + t.describe(ties[i].change)
		if reason == "" {
			reason = q.doubt(t)
		}
		if reason != "" {
			affected[t.test] = reason
		}
	}
	return affected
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

// describe names a change, which may be nil, for a test's reason.
func (t *testIndex) describe(c *change) string {
	switch {
	case c == nil:
		return ""
	case c.mentions != nil:
		return t.nameOf(c.path) + ", which mentions " + t.describe(c.mentions)
	}
	return t.nameOf(c.path)
}

// A tie is a known way in which a test depends on a change. It is zero if there is none.
type tie struct {
	how    string  // the start of a sentence that the change's name ends
	change *change // nil if how is the whole sentence
}

func (q *query) findTie(t *testIndex) tie {
	if c := q.changeAt(t.source); c != nil {
		if c.mentions != nil {
			return tie{"it mentions ", c.mentions}
		}
		return tie{how: "its source has changed"}
	}
	for _, c := range q.changes {
		switch folder := t.suite.configuredFolder(c); {
		case isWithin(t.source[0], folder) || folder == t.suite.SourceRoot:
			return tie{"it is configured by ", c}
		case t.suite.isOfToolchain(c.path):
			return tie{"its toolchain has ", c}
		case IsLibrary(c.path) && t.executes:
			return tie{"its programs may load ", c}
		}
	}
	if !t.executes {
		return tie{}
	}
	if found := cmp.Or(q.readByCompile(t), q.namedByCommand(t)); found.how != "" {
		return found
	}
	// A source's name in the text is most likely an #include of another file with that name.
	isUnexplained := func(path string) bool {
		return !IsSource(path) || !q.hasInput(t, func(in inputState) bool {
			return filepath.Base(in.path) == filepath.Base(path)
		})
	}
	if path := firstMention(t.source[0], q.byWord, isUnexplained); path != "" {
		return tie{"it mentions ", q.byPath[path]}
	}
	return tie{}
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
func (q *query) readByCompile(t *testIndex) (found tie) {
	if t.compiled == nil {
		return tie{}
	}
	const how = "its compiles depend on "
	recordedAt := t.compiled.Time.UnixNano()
	q.hasInput(t, func(in inputState) bool {
		if in.change != nil {
			found = tie{how, in.change}
		} else if in.changedAt > recordedAt && found.how == "" {
			found.how = how + t.nameOf(in.path) + ", which has changed since they were recorded"
		}
		return in.change != nil
	})
	return found
}

func (q *query) namedByCommand(t *testIndex) tie {
	for _, named := range t.named {
		if c := q.changeAt(named.forms); c != nil {
			return tie{"its commands name ", c}
		}
	}
	for _, named := range t.named {
		if !named.isFolder && !named.isScript {
			continue
		}
		path := named.forms[len(named.forms)-1]
		for _, c := range q.changes {
			switch {
			case isConfig(c.path):
			case named.isFolder && isWithin(c.path, path) && named.by.mayRead(c):
				return tie{"its commands name a folder that holds ", c}
			case named.isScript && isWithin(c.path, filepath.Dir(path)) && !c.isTest && isData(c.path):
				return tie{"it runs " + t.nameOf(path) + ", which may read ", c}
			}
		}
	}
	return tie{}
}

// mayRead reports whether naming a folder in this way may lead to reading a file in it.
func (by namer) mayRead(c *change) bool {
	switch by {
	case byCompile: // the record says which sources are read
		return !c.isTest && !IsSource(c.path)
	case byVariable:
		return !c.isTest
	}
	return true
}
