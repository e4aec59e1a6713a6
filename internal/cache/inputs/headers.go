package inputs

import (
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/cache/scan"
)

var includeOptions = []string{
	"-I", "-isystem", "-iquote", "-idirafter", "-internal-isystem", "-internal-externc-isystem",
	"-c-isystem", "-cxx-isystem", "--embed-dir=",
}

// recordHeaders records the text that every pass read, and each place where a name in it could be found.
func (c *collector) recordHeaders() {
	if len(c.compile.Line.Sources) == 0 {
		return
	}
	read := slices.Concat(c.compile.resolve(c.compile.Line.Sources), c.listedHeaders())
	results := make([]scan.Result, len(read))
	for i, path := range read {
		results[i] = c.recorder.Source(path)
	}
	search := &headerSearch{
		compile: c.compile, recorder: c.recorder, dirs: c.includeDirs(),
		done: map[string]bool{}, pieces: map[string]string{},
	}
	var computedIncluders []string
	for i, path := range read {
		search.follow(results[i], path, facts.Parent(path))
		if results[i].Computed {
			computedIncluders = append(computedIncluders, facts.Parent(path))
		}
	}
	for _, macro := range c.compile.Line.Macros {
		search.follow(scan.Macro(macro), "-D"+macro, c.compile.Dir)
	}
	for _, name := range c.driver.values(job.isFrontend, "-include", "-imacros") {
		search.include(scan.Name{Path: name, Quoted: true}, c.compile.Dir)
		c.recorder.Candidate(c.compile.Dir, name+".pch") // the driver would prefer these
		c.recorder.Candidate(c.compile.Dir, name+".gch")
	}
	if len(computedIncluders) > 0 {
		search.coverComputedIncludes(read, distinct(computedIncluders))
	}
	c.recorder.Fail(search.checkPieces())
	c.recorder.ReadWithIdentity(distinct(slices.Concat(read, search.found)))
}

var unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func (c *collector) listedHeaders() []string {
	if c.compile.Headers != "" && !strings.HasSuffix(c.compile.Headers, "\n") {
		c.recorder.Fail(refusal.New("the compiler's list of headers is cut short", c.compile.Path))
	}
	var paths []string
	for line := range strings.Lines(c.compile.Headers) {
		path := facts.Join(c.compile.Dir, unescaper.Replace(strings.TrimSuffix(line, "\n")))
		if !c.compile.isTemporary(path) {
			paths = append(paths, path)
		}
	}
	return distinct(paths)
}

func (c *collector) includeDirs() []string {
	dirs := c.compile.resolve(c.driver.values(job.isFrontend, includeOptions...))
	for _, variable := range []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"} {
		dirs = append(dirs, c.compile.pathList(variable)...)
	}
	for _, dir := range dirs {
		if _, isFile := c.recorder.Probe("/", dir); isFile {
			c.recorder.Fail(refusal.New("an include folder is a file, which may be a header map", dir))
		}
	}
	return c.recorder.Folders(dirs)
}

// A headerSearch records every place where the names in #include and like directives could be found.
type headerSearch struct {
	compile  *Compile
	recorder *facts.Recorder

	dirs   []string
	done   map[string]bool   // names already looked for in dirs
	found  []string          // the candidates that exist
	pieces map[string]string // the Pieces of every scan, each with a file or option that has it
}

// checkPieces returns an error if macros could paste words into a search that no scan has seen.
func (h *headerSearch) checkPieces() error {
	spelling := scan.SpellQuery(slices.Sorted(maps.Keys(h.pieces)))
	if spelling == nil {
		return nil
	}
	var places []string
	for _, piece := range distinct(spelling) {
		places = append(places, piece+" in "+h.pieces[piece])
	}
	return refusal.New("macros could paste words into "+strings.Join(spelling, ""), strings.Join(places, ", "))
}

// follow takes the scan of a file or option, and the folder where its quoted names are looked for first.
func (h *headerSearch) follow(result scan.Result, origin, beside string) {
	h.recorder.Fail(checkScan(result, origin))
	for _, piece := range result.Pieces {
		h.pieces[piece] = origin
	}
	for _, name := range result.Includes {
		h.include(name, beside)
	}
	for _, name := range result.Probes {
		if name.Quoted {
			h.recorder.Probe(beside, name.Path)
		}
		for _, dir := range h.dirs {
			h.recorder.Probe(dir, name.Path)
		}
	}
	for _, name := range result.Embeds {
		for _, dir := range append([]string{beside, h.compile.Dir}, h.dirs...) {
			if target, found := h.recorder.Probe(dir, name.Path); found {
				h.recorder.Read(facts.Content, target)
			}
		}
	}
}

func (h *headerSearch) include(name scan.Name, beside string) {
	if name.Quoted {
		h.candidate(beside, name.Path)
	}
	if !h.done[name.Path] {
		h.done[name.Path] = true
		for _, dir := range h.dirs {
			h.candidate(dir, name.Path)
		}
	}
}

func (h *headerSearch) candidate(dir, name string) {
	if h.compile.isTemporary(facts.Join(dir, name)) {
		return
	}
	if path, isFile := h.recorder.Candidate(dir, name); isFile {
		h.found = append(h.found, path)
	}
}

// coverComputedIncludes covers #include MACRO. Whatever name the macro gave, the header that was found
// is that name in a search folder or beside the includer, so every name that fits is tried.
func (h *headerSearch) coverComputedIncludes(read, includers []string) {
	var bases []string
	for _, dir := range slices.Concat(h.dirs, includers) {
		bases = append(bases, dropRedundantSteps(dir+"/"))
	}
	for _, path := range read {
		path = dropRedundantSteps(path)
		for _, base := range bases {
			if name, ok := strings.CutPrefix(path, base); ok {
				for _, includer := range includers {
					h.include(scan.Name{Path: name, Quoted: true}, includer)
				}
			}
		}
	}
}

// dropRedundantSteps removes "." and repeated slashes, which the compiler may or may not print. It keeps "..".
func dropRedundantSteps(path string) string {
	for strings.Contains(path, "/./") || strings.Contains(path, "//") {
		path = strings.ReplaceAll(strings.ReplaceAll(path, "/./", "/"), "//", "/")
	}
	return path
}
