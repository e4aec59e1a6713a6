// Package facts states what a compile depended on, and checks later whether it still holds.
// Facts describe contents, never times or inodes, so they stay true in a fresh checkout.
package facts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/cache/scan"
	"github.com/e2elit/e2elit/internal/cache/store"
)

// Version changes whenever more inputs are followed, or a scan finds more.
// What another version has stored is not used.
const Version = 4

// A Question names one property of a path.
type Question struct {
	Kind   Kind
	Path   string
	Detail string
}

// A Fact is a question and the answer that it had.
type Fact struct {
	Question
	Answer string
}

// IsAboutFile reports whether the fact says what a file holds or that one is there, or else that nothing is.
func (f Fact) IsAboutFile() (isAboutFile, isAbsent bool) {
	return f.Kind == Content || f.Kind == LinkInput || f.Kind == Presence && f.Answer != folder, f.Answer == absent
}

// A Kind is a kind of [Question].
type Kind byte

// The kinds. Their numbers are stored.
const (
	Presence  Kind = iota // whether anything is there, and of which type
	Content               // a file's bytes
	LinkInput             // a shared library's interface, or any other file's bytes
	Placement             // how a shared library lays out the variable named by Detail
	Listing               // a folder's names that match one of the patterns in Detail
	Processor             // the model and features in /proc/cpuinfo
	Identity              // which among the path and those in Detail are one file
	Location              // the real path of a folder, or of the folder that a file is really in

	// For these, Path is the name of an environment variable.
	Setting      // a digest of its value
	FirstProgram // the program named by Detail that a search of its folders finds
	AllMatches   // every file named by Detail in its folders
)

// The answers to Presence.
const (
	absent     = ""
	folder     = "folder"
	plainFile  = "file"
	executable = "executable"
)

// ErrChanged means that the compiler may have seen something other than what is there now.
var ErrChanged = errors.New("an input changed during the compile")

func changed(path string) error { return &refusal.Error{Reason: ErrChanged, Detail: path} }

// Unreadable returns the reason not to cache a command with an input that could not be read.
func Unreadable(err error) error { return refusal.New("cannot read an input", err.Error()) }

// Files answers questions, and reads each version of a file only once. It is safe for concurrent use.
type Files struct {
	digests  memo[string]
	binaries memo[Binary]
	sources  memo[scan.Result]
}

// NewFiles returns Files that keep their digests and scans in records.
func NewFiles(records store.Store) *Files {
	return &Files{
		digests:  memo[string]{path: records.Record("digests"), compute: digest},
		binaries: memo[Binary]{path: records.Record("binaries"), compute: readBinary},
		sources:  memo[scan.Result]{path: records.Record("sources"), compute: readSource},
	}
}

// Unsaved reports whether [Files.Save] has anything to do.
func (f *Files) Unsaved() bool {
	return f.digests.isUnsaved() || f.binaries.isUnsaved() || f.sources.isUnsaved()
}

// Save stores the digests and scans for later runs.
func (f *Files) Save() error {
	return cmp.Or(f.digests.save(), f.binaries.save(), f.sources.save())
}

// AllTrue reports whether every fact is still true.
func (v *View) AllTrue(ctx context.Context, facts []Fact) bool {
	return !slices.ContainsFunc(facts, func(fact Fact) bool {
		answer, _, err := v.ask(fact.Question)
		return err != nil || answer != fact.Answer || ctx.Err() != nil
	})
}

// FirstNewInput returns a file that fresh depends on and old does not, or "".
func FirstNewInput(old, fresh []Fact) string {
	known := map[Fact]bool{}
	for _, fact := range old {
		known[fact] = true
	}
	for _, fact := range fresh {
		if (fact.Kind == Content || fact.Kind == LinkInput) && !known[fact] {
			return fact.Path
		}
	}
	return ""
}

// askFile answers a question about a path.
// It also returns the state of the file that the answer describes, or nil if there is none.
func (f *Files) askFile(q Question) (string, fs.FileInfo, error) {
	if q.Kind == Processor {
		answer, err := processor(q.Path)
		return answer, nil, err
	}
	info, err := os.Stat(q.Path)
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
	// A folder on PATH that cannot be entered hides its files from the compiler too.
	hidden := (q.Kind == Presence || q.Kind == Location) && errors.Is(err, fs.ErrPermission)
	if missing || hidden {
		return absent, nil, nil
	}
	if err != nil {
		return "", nil, Unreadable(err)
	}
	answer, err := f.answer(q, info)
	return answer, info, err
}

func (f *Files) answer(q Question, info fs.FileInfo) (string, error) {
	switch {
	case q.Kind == Presence:
		return typeOf(info), nil
	case q.Kind == Location:
		return location(q.Path, info)
	case q.Kind == Listing:
		return listing(q.Path, q.Detail)
	case q.Kind == Identity:
		return identities(append([]string{q.Path}, strings.Split(q.Detail, pathSeparator)...))
	case !info.Mode().IsRegular() || IsSpecial(q.Path):
		return "", refusal.New("reads something that is not a plain file", q.Path)
	case q.Kind != Content:
		binary, err := f.binaries.get(q.Path, host.StampOf(info))
		if q.Kind == Placement {
			return binary.Variables[q.Detail], err
		}
		if err != nil || binary.Interface != "" {
			return binary.Interface, err
		}
	}
	return f.digests.get(q.Path, host.StampOf(info))
}

// IsSpecial reports whether path means something else to each process, or changes while its times stay the same.
func IsSpecial(path string) bool {
	return strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/") ||
		strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/")
}

func typeOf(info fs.FileInfo) string {
	switch mode := info.Mode(); {
	case mode.IsDir():
		return folder
	case !mode.IsRegular():
		return mode.Type().String()
	case mode&0o111 != 0:
		return executable
	}
	return plainFile
}

func location(path string, info fs.FileInfo) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	switch {
	case err != nil:
		return "", Unreadable(err)
	case info.IsDir():
		return target, nil
	}
	return Parent(target), nil
}

func digest(file *os.File) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}

func readSource(file *os.File) (scan.Result, error) {
	text, err := io.ReadAll(file)
	return scan.Source(text), err
}

func names(dir string) ([]string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return file.Readdirnames(0)
}

// listing joins the matching names with slashes. Patterns are separated by spaces and have one star each.
func listing(dir, patterns string) (string, error) {
	all, err := names(dir)
	if err != nil && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, fs.ErrPermission) {
		return "", Unreadable(err)
	}
	var matches []string
	for pattern := range strings.FieldsSeq(patterns) {
		prefix, suffix, _ := strings.Cut(pattern, "*")
		for _, name := range all {
			if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
				matches = append(matches, name)
			}
		}
	}
	slices.Sort(matches)
	return strings.Join(matches, "/"), nil
}

var processorFields = []string{
	"vendor_id", "cpu family", "model", "stepping", "flags", // x86
	"CPU implementer", "CPU part", "CPU variant", "Features", // Arm
	"cpu", "isa", "uarch", // POWER and RISC-V
}

// processor gives the distinct lines that describe the cores, whatever their number.
func processor(path string) (string, error) {
	text, err := os.ReadFile(path)
	var lines []string
	for line := range strings.Lines(string(text)) {
		name, _, _ := strings.Cut(line, ":")
		if slices.Contains(processorFields, strings.TrimSpace(name)) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if err != nil || len(lines) == 0 {
		return "", refusal.New("cannot identify the host CPU", path)
	}
	return strings.Join(lines, ""), nil
}

// Join resolves path against dir. It does not clean, because ".." after a link is not lexical.
func Join(dir, path string) string {
	if filepath.IsAbs(path) || dir == "" {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}

// Parent is the folder part of an absolute path, again without cleaning.
func Parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 1)] }
