package facts

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/cache/scan"
)

// A Recorder gathers the facts of one compile. It is created before the compiler starts and
// used afterwards, and fails on anything that has changed in between. After its first
// failure it records nothing, and [Recorder.Facts] reports the error. Paths are absolute.
type Recorder struct {
	ctx   context.Context
	files *View
	start time.Time
	err   error

	facts        []Fact
	answers      map[Question]string
	types        map[string]string   // of the folders on the way to candidates
	stable       map[string]bool     // results of resolvesAsBefore
	remote       map[uint64]bool     // by device
	readBefore   map[host.Stamp]Fact // recently written files, read before the compile
	listedBefore map[string][]string // folders, read before the compile
}

// NewRecorder returns an empty recorder. It waits for up to one tick of the kernel's clock.
func (v *View) NewRecorder(ctx context.Context) *Recorder {
	return &Recorder{
		ctx:          ctx,
		files:        v,
		start:        host.ClockBarrier(),
		answers:      map[Question]string{},
		types:        map[string]string{},
		stable:       map[string]bool{"/": true},
		remote:       map[uint64]bool{},
		readBefore:   map[host.Stamp]Fact{},
		listedBefore: map[string][]string{},
	}
}

// Start returns when the recorder was made.
func (r *Recorder) Start() time.Time { return r.start }

// Fail notes why the compile cannot be cached. It ignores nil.
func (r *Recorder) Fail(err error) { r.err = cmp.Or(r.err, err) }

// Facts returns all that was recorded, in order.
func (r *Recorder) Facts() ([]Fact, error) { return r.facts, r.err }

// Reset drops the answers given before the compile, so that they are checked again after it.
func (r *Recorder) Reset() {
	r.facts = nil
	clear(r.answers)
	clear(r.types)
	clear(r.files.folders)
	r.stable = map[string]bool{"/": true}
}

func (r *Recorder) record(q Question) string {
	if answer, ok := r.answers[q]; ok {
		return answer
	}
	r.Fail(r.ctx.Err())
	if r.err != nil {
		return absent
	}
	answer, info, err := r.files.ask(q)
	if err != nil {
		r.Fail(err)
		return absent
	}
	if info != nil && !r.isUnchanged(q, info) {
		r.Fail(r.changedOrTooNew(q.Path, info))
	}
	r.answers[q] = answer
	r.facts = append(r.facts, Fact{q, answer})
	return answer
}

// Read records a file that the compile certainly read, as Content or LinkInput.
func (r *Recorder) Read(kind Kind, path string) {
	if r.record(Question{Kind: kind, Path: path}) == absent {
		r.Fail(refusal.New("an input is missing", path))
	}
}

// Source records a file's content and returns what its text may ask for.
func (r *Recorder) Source(path string) scan.Result {
	r.Read(Content, path)
	return readCached(r, &r.files.sources, path)
}

// Binary records a file as LinkInput, or as Content if its code runs, and describes it.
func (r *Recorder) Binary(kind Kind, path string) Binary {
	r.Read(kind, path)
	binary := readCached(r, &r.files.binaries, path)
	if kind == Content && binary.IsInstrumented {
		for _, name := range InstrumentationVariables {
			r.Setting(name)
		}
	}
	return binary
}

// readCached returns the value of a memo for a file that has not changed during the compile.
func readCached[T any](r *Recorder, m *memo[T], path string) (value T) {
	if r.err != nil {
		return value
	}
	info, err := os.Stat(path)
	if err != nil {
		r.Fail(changed(path))
		return value
	}
	if r.isRecent(path, info) && r.readBefore[host.StampOf(info)].Answer == absent {
		r.Fail(r.changedOrTooNew(path, info))
		return value
	}
	value, err = m.get(path, host.StampOf(info))
	r.Fail(err)
	return value
}

// Variable records how a shared library lays out a variable.
func (r *Recorder) Variable(library, name string) { r.record(Question{Placement, library, name}) }

// HostCPU records the kind of processor.
func (r *Recorder) HostCPU() { r.record(Question{Kind: Processor, Path: "/proc/cpuinfo"}) }

// Locate records and returns the real path of a folder, or of the folder that a file is really in; "" if path is
// absent. Tools find their other files from there, and print those paths with the links already resolved.
func (r *Recorder) Locate(path string) string { return r.record(Question{Kind: Location, Path: path}) }

// List records and returns the names in dir that match patterns such as "*.bc lib*.o".
// It leaves out a link that leads nowhere, and records that it does.
func (r *Recorder) List(dir, patterns string) []string {
	names := splitListing(r.record(Question{Listing, dir, patterns}))
	return slices.DeleteFunc(names, func(name string) bool {
		return r.record(Question{Kind: Presence, Path: Join(dir, name)}) == absent
	})
}

// Folders returns those of dirs that exist, once each, and records the absence of the rest.
func (r *Recorder) Folders(dirs []string) []string {
	var found []string
	for _, dir := range dirs {
		if r.record(Question{Kind: Presence, Path: dir}) == folder && !slices.Contains(found, dir) {
			found = append(found, dir)
		}
	}
	return found
}

// Candidate records whether a search in dir would find name, and reports whether that is a file.
func (r *Recorder) Candidate(dir, name string) (path string, isFile bool) {
	answer := r.record(Question{Kind: Presence, Path: r.firstMissingStep(dir, name)})
	path = Join(dir, name)
	if answer == absent || answer == folder {
		return path, false
	}
	return path, r.record(Question{Kind: Presence, Path: path}) != absent
}

// IsExecutable records and reports whether path is a file that may be executed.
func (r *Recorder) IsExecutable(path string) bool {
	return r.record(Question{Kind: Presence, Path: path}) == executable
}

// Probe is [Recorder.Candidate] for a file that the compiler does not list even if it finds it, as with
// __has_include. So Probe also fails the recording if the file may have been removed during the compile.
func (r *Recorder) Probe(dir, name string) (path string, isFile bool) {
	path, isFile = r.Candidate(dir, name)
	if isFile {
		return path, true
	}
	r.checkNotRemoved(r.firstMissingStep(dir, name), path)
	return path, false
}

// checkNotRemoved fails the recording if step, which is path or a folder on the way to it,
// is absent and may have been removed during the compile.
func (r *Recorder) checkNotRemoved(step, path string) {
	parent := Parent(step)
	info, err := os.Stat(parent)
	if err != nil || !r.isRecent(parent, info) {
		return
	}
	if kind, _, _ := r.files.ask(Question{Kind: Presence, Path: step}); kind != absent {
		return
	}
	before, wasListed := r.listedBefore[parent]
	switch {
	case !wasListed:
		r.Fail(refusal.New("a searched folder changed during the compile or just before it", parent))
	case slices.Contains(before, strings.TrimPrefix(step[len(parent):], "/")):
		r.Fail(changed(path))
	}
}

// firstMissingStep returns the path of name in dir, cut after the first step that is not a folder.
// One missing folder then stands for all the names under it.
func (r *Recorder) firstMissingStep(dir, name string) string {
	path := Join(dir, name)
	for end := len(path) - len(name) + 1; end < len(path); end++ {
		if path[end] != '/' {
			continue
		}
		kind, ok := r.types[path[:end]]
		if !ok {
			kind, _, _ = r.files.ask(Question{Kind: Presence, Path: path[:end]}) // record reports any error later
			r.types[path[:end]] = kind
		}
		if kind != folder {
			return path[:end]
		}
	}
	return path
}

// ListBefore lists, before the compile, a folder in which unrelated files may come and go during it.
func (r *Recorder) ListBefore(dir string) {
	if before, err := names(dir); err == nil {
		r.listedBefore[cmp.Or(strings.TrimSuffix(dir, "/"), "/")] = before
	}
}

// ReadBefore reads, before the compile, an input written so recently that its times cannot reveal another change.
func (r *Recorder) ReadBefore(path string) {
	if info, err := os.Stat(path); err == nil && r.isRecent(path, info) {
		q := Question{Kind: Content, Path: path}
		if answer, info, err := r.files.ask(q); err == nil && info != nil {
			r.readBefore[host.StampOf(info)] = Fact{q, answer}
		}
	}
}

// isUnchanged reports whether the answer to q was the same when the compile started.
func (r *Recorder) isUnchanged(q Question, info fs.FileInfo) bool {
	if !r.resolvesAsBefore(q.Path, 0) {
		return false
	}
	if q.Kind == Location || q.Kind == Presence && info.IsDir() || !r.isRecent(q.Path, info) {
		return true
	}
	earlier, ok := r.readBefore[host.StampOf(info)]
	return ok && r.files.AllTrue(r.ctx, []Fact{earlier})
}

var errTooNew = errors.New("an input is too new to tell whether it changed during the compile")

// changedOrTooNew tells a file that has changed from one whose times, by another or a coarse clock, cannot show that.
func (r *Recorder) changedOrTooNew(path string, info fs.FileInfo) error {
	stamp := host.StampOf(info)
	start := r.start.UnixNano()
	switch {
	case stamp.Ctime <= start && r.isRecent(path, info):
		return &refusal.Error{Reason: errTooNew, Detail: path}
	case stamp.Ctime > start && stamp.Mtime <= start:
		return changed(path + " (perhaps only in its permissions or links)")
	}
	return changed(path)
}

// isRecent reports whether a file may have changed since the start.
func (r *Recorder) isRecent(path string, info fs.FileInfo) bool {
	stamp := host.StampOf(info)
	age := r.start.Sub(time.Unix(0, stamp.Ctime))
	if age < 0 {
		return true
	}
	if age > settleTime {
		return false
	}
	remote, ok := r.remote[stamp.Device]
	if !ok {
		remote = host.IsRemote(path)
		r.remote[stamp.Device] = remote
	}
	return remote || stamp.Ctime%int64(time.Millisecond) == 0 // another clock, or a coarse one
}

// resolvesAsBefore reports that no link on the way to path is new, and no folder was moved there.
// Either would swap a file without touching its own times.
func (r *Recorder) resolvesAsBefore(path string, depth int) bool {
	if stable, ok := r.stable[path]; ok {
		return stable
	}
	const maxLinks = 40
	info, err := os.Lstat(path)
	stable := err == nil && depth < maxLinks && r.resolvesAsBefore(Parent(path), depth)
	switch {
	case !stable:
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		stable = err == nil && !r.isRecent(path, info) && r.resolvesAsBefore(Join(Parent(path), target), depth+1)
	case info.IsDir():
		// Adding or removing a name sets both times; a move sets only ctime.
		stamp := host.StampOf(info)
		stable = stamp.Ctime == stamp.Mtime || !r.isRecent(path, info)
	}
	r.stable[path] = stable
	return stable
}
