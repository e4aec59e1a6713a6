package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/e2elit/e2elit/internal/affected"
	"github.com/e2elit/e2elit/internal/base/files"
)

// Changes are delivered once there has been none for this long. An editor saves in a few steps that follow each
// other at once, but a linker pauses while it writes a library.
const (
	quietAfterSave    = 40 * time.Millisecond
	quietAfterLibrary = 500 * time.Millisecond
)

// A fileWatcher watches folders rather than files, because many editors save by renaming a new file over the old.
type fileWatcher struct {
	notifier *fsnotify.Watcher
	index    *affected.Index
	ownFiles []string
	ownDirs  []string
	pending  map[string]events // the paths that have not been delivered
}

// events holds what has happened to one path.
type events struct{ first, all fsnotify.Op }

func newFileWatcher(ownFiles []string) (*fileWatcher, error) {
	// The buffer holds what happens while the suites are opened.
	notifier, err := fsnotify.NewBufferedWatcher(4096)
	if err != nil {
		return nil, explainLimit(err, "files")
	}
	w := &fileWatcher{notifier: notifier, pending: map[string]events{}}
	for _, path := range ownFiles {
		if path != "" {
			w.ownFiles = append(w.ownFiles, files.RealPath(path))
		}
	}
	return w, nil
}

func (w *fileWatcher) close() { _ = w.notifier.Close() }

func explainLimit(err error, what string) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
		return fmt.Errorf("--watch: the system's limit is too low to watch %s; close other programs that watch "+
			"files, or raise it: on Linux with `sysctl fs.inotify.max_user_watches=N` and "+
			"fs.inotify.max_user_instances, elsewhere with `ulimit -n`", what)
	}
	return fmt.Errorf("--watch: cannot watch %s: %w", what, err)
}

// watch adds the folders of an index. Changes below ownDirs are ignored.
func (w *fileWatcher) watch(index *affected.Index, ownDirs []string) error {
	w.index = index
	w.ownDirs = nil
	for _, dir := range ownDirs {
		if dir != "" {
			w.ownDirs = append(w.ownDirs, files.RealPath(dir)+string(filepath.Separator))
		}
	}
	folders := index.Folders()
	for _, dir := range folders {
		err := w.notifier.Add(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return explainLimit(err, fmt.Sprint(len(folders), " folders"))
		}
	}
	return nil
}

// await returns the next files that have changed. If ctx ends first, those so far are kept for the next call.
func (w *fileWatcher) await(ctx context.Context) ([]string, error) {
	pause := quietAfterSave
	quiet := time.NewTimer(pause)
	defer quiet.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case err := <-w.notifier.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return nil, explainLimit(err, "files")
			}
			for _, path := range w.index.RootFiles() { // so that everything runs
				w.pending[path] = events{}
			}
			quiet.Reset(pause)
		case event := <-w.notifier.Events:
			if !w.note(event) {
				continue
			}
			if affected.IsLibrary(event.Name) {
				pause = quietAfterLibrary
			}
			quiet.Reset(pause)
		case <-quiet.C:
			if saved := w.takePending(); len(saved) > 0 {
				return saved, nil
			}
		}
	}
}

// drain returns what has changed so far, without waiting for more.
func (w *fileWatcher) drain() []string {
	ctx, cancel := context.WithTimeout(context.Background(), quietAfterSave/2)
	defer cancel()
	saved, _ := w.await(ctx)
	return append(saved, w.takePending()...)
}

// note reports whether an event is of interest.
func (w *fileWatcher) note(event fsnotify.Event) bool {
	path := event.Name
	name := filepath.Base(path)
	isOfEditor := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~")
	isOwn := slices.Contains(w.ownFiles, path) || slices.ContainsFunc(w.ownDirs, func(dir string) bool {
		return strings.HasPrefix(path+string(filepath.Separator), dir)
	})
	if isOfEditor && !w.index.IsKnown(path) || isOwn || w.index.IsOutput(path) || !w.index.MayMatter(path) {
		return false
	}
	before := w.pending[path]
	w.pending[path] = events{cmp.Or(before.first, event.Op), before.all | event.Op}
	return true
}

func (w *fileWatcher) takePending() (saved []string) {
	for _, path := range slices.Sorted(maps.Keys(w.pending)) {
		info, err := os.Stat(path)
		switch seen := w.pending[path]; {
		case err != nil && seen.first.Has(fsnotify.Create): // a temporary file
		case err == nil && isOurOutput(info):
		case err == nil && info.IsDir() && !seen.all.Has(fsnotify.Create): // only its times or permissions
		case err == nil && info.IsDir():
			saved = append(saved, w.enterFolder(path)...)
		default:
			saved = append(saved, path)
		}
	}
	clear(w.pending)
	return saved
}

// enterFolder watches a new folder, and returns the files that it has already.
func (w *fileWatcher) enterFolder(path string) []string {
	_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = w.notifier.Add(dir) // the next session adds it again, and reports a failure
		}
		return nil
	})
	return affected.WithContents(path)
}

// isOurOutput reports whether the console has been redirected into the file.
func isOurOutput(file fs.FileInfo) bool {
	return slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(stream *os.File) bool {
		info, err := stream.Stat()
		return err == nil && os.SameFile(info, file)
	})
}

// shortened returns paths relative to the working directory, where they are below it.
func shortened(paths []string) (short []string) {
	prefix := files.RealPath(".") + string(filepath.Separator)
	for _, path := range paths {
		short = append(short, strings.TrimPrefix(path, prefix))
	}
	return short
}
