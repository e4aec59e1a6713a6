package lint

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/revision"
	"github.com/e2elit/e2elit/internal/sycl/vocabulary"
	"github.com/e2elit/e2elit/substitutions"
)

// A linter holds what the tests of one suite share.
type linter struct {
	suite      *suite.Suite
	scope      scope
	rules      []Rule
	vocabulary *vocabulary.Vocabulary
	keywords   []string
	parser     *directives.Parser
	folders    map[*suite.Dir]*folder

	linted map[string]bool // by path in the suite
	whole  bool            // all of the suite is linted

	// deviceEntries holds the baseline entries that lint cannot confirm, but a run on some device may need.
	deviceEntries sync.Map

	nearest  sync.Map // a word to the keyword that it resembles, or ""
	possible sync.Map // the results of canMeet, by the text of its arguments
}

func newLinter(s *suite.Suite) (l *linter, err error) {
	l = &linter{suite: s, folders: map[*suite.Dir]*folder{}, linted: map[string]bool{}}
	var profile *sycl.Profile
	if s.Machine != nil {
		l.scope = syclSuites
		profile = s.Machine.Profile
	} else if s.File.Path != "" {
		l.scope = nativeSuites
	}
	extra := plan.ExtraKeywords(s.Machine)
	slices.Sort(extra)
	l.vocabulary = vocabulary.New(profile, s.File)
	l.parser = directives.NewParser(extra...)
	l.keywords = append([]string{directives.Run, directives.Requires, directives.Unsupported, directives.XFail,
		directives.Define, directives.Redefine, directives.AllowRetries}, extra...)
	l.rules, err = enabledRules(s.File, l.scope)
	return l, err
}

// A folder holds what the tests with one configuration share.
type folder struct {
	linter *linter
	// substitutions is the table of a run without %s, %t and the other paths, which cannot change a line's syntax.
	substitutions []substitutions.Entry

	files       []configFile // the innermost first
	defined     features.Set // the features that the configuration may define
	keys        []string     // the longest first
	keyPatterns []*pyregex.Pattern
	definitions []*runline.Line
	conditions  []condition // the configuration's own
	lookups     []lookup

	checkedNames    sync.Map // a feature's name to its *vocabulary.Unknown, which is nil for a known name
	checkedCommands sync.Map // a definedCommand to its []refusal
}

type configFile struct{ path, text string }

// A lookup is a local configuration's `"name" in config.available_features`.
type lookup struct {
	at   position
	name string
}

// A Python file may define other names on another host, so its text is searched for names too.
var (
	quotedKey     = regexp.MustCompile(`["'](%[A-Za-z_][-\w]+|%\{[-\w:]+\})["']`)
	addedFeatures = regexp.MustCompile(`available_features\s*(?:\.add\(|\.update\(|\|=)[^\n#]*`)
	quotedName    = regexp.MustCompile(`["']([-+=.\w]+)["']`)
	featureLookup = regexp.MustCompile(`(?m)^[^#\n]*?["']([-+=.\w]+)["']\s+(?:not\s+)?in\s+config\.available_features`)
)

func (l *linter) folderOf(t *suite.Test) (f *folder, err error) {
	if known := l.folders[t.Dir]; known != nil {
		return known, nil
	}
	f = &folder{linter: l, defined: t.Dir.Features.With()}
	if f.files, err = l.configFiles(path.Dir(t.Path)); err != nil {
		return nil, err
	}
	f.readSubstitutions(t.Dir)
	f.readConditions(t.Dir)
	for _, file := range f.files {
		f.search(file)
	}
	slices.SortFunc(f.keys, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	f.keys = slices.Compact(f.keys)
	l.folders[t.Dir] = f
	return f, nil
}

func (l *linter) configFiles(dir string) (found []configFile, err error) {
	var paths []string
	for atRoot := false; !atRoot; dir = path.Dir(dir) {
		atRoot = dir == "."
		local := filepath.Join(l.suite.SourceRoot, filepath.FromSlash(dir), "lit.local.cfg")
		paths = append(paths, local+".py", local)
	}
	for _, path := range append(paths, l.suite.File.Path) {
		if text, err := files.ReadText(path); err == nil {
			found = append(found, configFile{path, files.UnixLineEnds(string(text))})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return found, nil
}

// search records the keys, features and feature lookups that the text of a file mentions.
func (f *folder) search(file configFile) {
	for _, m := range quotedKey.FindAllStringSubmatch(file.text, -1) {
		f.keys = append(f.keys, m[1])
	}
	for _, statement := range addedFeatures.FindAllString(revision.CodeWithoutAliases(file.text), -1) {
		for _, m := range quotedName.FindAllStringSubmatch(statement, -1) {
			f.defined.Add(m[1])
		}
	}
	for _, m := range featureLookup.FindAllStringSubmatchIndex(file.text, -1) {
		f.lookups = append(f.lookups, lookup{file.at(m[2]), file.text[m[2]:m[3]]})
	}
}

func (c configFile) at(offset int) position {
	return position{c.path, 1 + strings.Count(c.text[:offset], "\n")}
}

// find returns where the file has text in quotes.
func (c configFile) find(text string) (at position, found bool) {
	offset := max(strings.Index(c.text, `"`+text+`"`), strings.Index(c.text, `'`+text+`'`))
	if offset < 0 {
		return at, false
	}
	return c.at(offset), true
}

func (f *folder) readSubstitutions(dir *suite.Dir) {
	var perTest []substitutions.Entry
	if machine := f.linter.suite.Machine; machine != nil {
		var targets []string
		for _, target := range machine.Profile.Targets {
			targets = append(targets, target.Name)
		}
		perTest = machine.TestSubstitutions(targets, nil, nil)
	}
	f.substitutions = slices.Concat(dir.FormatSettings.Substitutions, dir.Substitutions, perTest)
	builtins := substitutions.Builtins(substitutions.Paths{PercentT: dir.PercentT})
	for i, entry := range slices.Concat(dir.Substitutions, builtins, perTest) {
		key, literal := pyregex.Literal(entry.Key)
		if !strings.Contains(entry.Key, "%") {
			continue
		}
		if literal {
			f.keys = append(f.keys, key)
			if i < len(dir.Substitutions) {
				f.addDefinition(key, entry.Value)
			}
		} else if pattern, err := pyregex.Compile(entry.Key); err == nil { // a run reports a malformed key
			f.keyPatterns = append(f.keyPatterns, pattern)
		}
	}
}

// addDefinition records a substitution that one of the suite's own files defines, to be filled into commands.
// %clangxx is left as it is written, because it shows which commands compile.
func (f *folder) addDefinition(key, value string) {
	if f.linter.scope == everySuite || key == "%clangxx" || !strings.HasPrefix(key, "%") {
		return
	}
	for _, file := range f.files {
		if at, found := file.find(key); found {
			f.definitions = append(f.definitions, runline.Configured(at.file, at.line, key, value))
			return
		}
	}
}

func (f *folder) readConditions(dir *suite.Dir) {
	lists := map[string][]directives.Condition{
		directives.Requires:    slices.Clip(dir.Requires),
		directives.Unsupported: slices.Clip(dir.UnsupportedOn),
		directives.XFail:       slices.Clip(dir.XFail),
	}
	toml := f.linter.suite.File
	for _, rule := range toml.Rules {
		ruleLists := map[string][]string{
			directives.Requires:    rule.Requires,
			directives.Unsupported: rule.Unsupported,
			directives.XFail:       rule.XFail,
		}
		for keyword, texts := range ruleLists {
			for _, text := range texts {
				c, _ := directives.NewCondition(keyword, text, toml.Path, 0) // checked when the file was read
				lists[keyword] = append(lists[keyword], c)
			}
		}
	}
	for keyword, list := range lists {
		f.conditions = appendConditions(f.conditions, keyword, list)
	}
	for i := range f.conditions {
		c := &f.conditions[i]
		for _, file := range f.files {
			if at, found := file.find(c.expr.String()); found && file.path == c.at.file {
				c.at = at
			}
		}
	}
}

// keyAt returns the longest key that text begins with, or "".
func (f *folder) keyAt(text string) string {
	for _, key := range f.keys {
		if strings.HasPrefix(text, key) {
			return key
		}
	}
	return ""
}
