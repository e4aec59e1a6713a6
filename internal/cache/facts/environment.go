package facts

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
)

// The variables that list folders to search. Facts hold what a search finds, not the list,
// so a folder that holds nothing of interest may come and go.
const (
	ProgramPath = "PATH"
	LibraryPath = "LD_LIBRARY_PATH"
)

// HwcapsDirs are the subfolders in which the loader looks first for a build that suits the processor.
var HwcapsDirs = []string{
	"glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v3", "glibc-hwcaps/x86-64-v4", "tls", "haswell", "x86_64",
}

// A View answers questions for one command, whose directory and environment decide some answers.
// It is not safe for concurrent use.
type View struct {
	*Files
	dir     string
	env     []string
	folders map[string][]string // the results of searchedFolders
}

// View returns the view of a command that runs in dir, which is absolute. It remembers which
// of the searched folders exist, so a later check needs a new view.
func (f *Files) View(dir string, env []string) *View {
	return &View{Files: f, dir: dir, env: env, folders: map[string][]string{}}
}

// ask is [Files.askFile] for any kind of question.
func (v *View) ask(q Question) (string, os.FileInfo, error) {
	switch q.Kind {
	case Setting:
		value, isSet := environ.Lookup(v.env, q.Path)
		if !isSet {
			return absent, nil, nil
		}
		sum := sha256.Sum256(fmt.Appendf(nil, "%s=%s", q.Path, value)) // the value may be a secret
		return string(sum[:]), nil, nil
	case FirstProgram, AllMatches:
		paths, err := v.search(q)
		return strings.Join(paths, pathSeparator), nil, err
	}
	return v.askFile(q)
}

func (v *View) search(q Question) (paths []string, err error) {
	for _, dir := range v.searchedFolders(q.Path) {
		path := Join(dir, q.Detail)
		kind, _, err := v.askFile(Question{Kind: Presence, Path: path})
		switch {
		case err != nil:
			return nil, err
		case kind == absent || kind == folder || q.Path == ProgramPath && kind != executable:
			continue
		}
		paths = append(paths, path)
		// A program that only its owner may execute does not end another user's search.
		if q.Kind == FirstProgram && everyoneMayExecute(path) {
			break
		}
	}
	return paths, nil
}

func everyoneMayExecute(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o555 == 0o555
}

// searchedFolders returns the folders of a variable that exist, once each. An empty item is the working directory.
func (v *View) searchedFolders(variable string) []string {
	dirs, known := v.folders[variable]
	list, _ := environ.Lookup(v.env, variable)
	if known || list == "" {
		return dirs
	}
	add := func(dir string) bool {
		info, err := os.Stat(dir)
		isNew := err == nil && info.IsDir() && !slices.Contains(dirs, dir)
		if isNew {
			dirs = append(dirs, dir)
		}
		return isNew
	}
	for item := range strings.SplitSeq(list, ":") {
		dir := Join(v.dir, item)
		isNew := add(dir)
		if isNew && variable == LibraryPath {
			for _, name := range HwcapsDirs {
				add(Join(dir, name))
			}
		}
	}
	v.folders[variable] = dirs
	return dirs
}

// Setting records the value of an environment variable that the key leaves out.
func (r *Recorder) Setting(name string) { r.record(Question{Kind: Setting, Path: name}) }

// ProgramOnPath records the search for a program on PATH, and returns the program that it finds, if any.
// Later matches follow only if some users may not execute the first.
func (r *Recorder) ProgramOnPath(name string) []string {
	return r.recordSearch(Question{FirstProgram, ProgramPath, name})
}

// AllOnPath records and returns every file of that name in the folders of ProgramPath or LibraryPath.
func (r *Recorder) AllOnPath(variable, name string) []string {
	return r.recordSearch(Question{AllMatches, variable, name})
}

func (r *Recorder) recordSearch(q Question) []string {
	_, isRecorded := r.answers[q]
	paths := splitPaths(r.record(q))
	if isRecorded {
		return paths
	}
	for _, path := range paths {
		r.record(Question{Kind: Presence, Path: path}) // which fails if it appeared during the compile
	}
	if q.Path == ProgramPath {
		for _, dir := range r.files.searchedFolders(q.Path) {
			r.checkNotRemoved(Join(dir, q.Detail), Join(dir, q.Detail))
		}
	}
	return paths
}

// ListPathBefore is [Recorder.ListBefore] for the folders on PATH.
func (r *Recorder) ListPathBefore() {
	for _, dir := range r.files.searchedFolders(ProgramPath) {
		r.ListBefore(dir)
	}
}

func splitPaths(answer string) []string {
	if answer == absent {
		return nil
	}
	return strings.Split(answer, pathSeparator)
}
