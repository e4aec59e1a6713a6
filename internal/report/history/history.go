// Package history reads and updates .lit_test_times.txt, the file in which lit
// remembers how long each test took and whether it failed. The format is lit's,
// so both runners can work in one tree.
package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

const fileName = ".lit_test_times.txt"

// An Entry is a test's last outcome.
type Entry struct {
	Elapsed time.Duration
	Failed  bool
	Verdict runner.Verdict // empty if lit recorded the entry
}

// Verdicts are those that an entry can have. A skipped test keeps its earlier entry.
var Verdicts = recordedVerdicts()

func recordedVerdicts() (verdicts []runner.Verdict) {
	for _, category := range report.Categories {
		if category.Verdict != runner.Skipped {
			verdicts = append(verdicts, category.Verdict)
		}
	}
	return verdicts
}

// With adds one device's result to the entry of its file, which keeps the most severe verdict.
func (e Entry) With(verdict runner.Verdict, elapsed time.Duration) Entry {
	if report.MoreSevere(verdict, e.Verdict) {
		e.Verdict = verdict
	}
	e.Elapsed += elapsed
	e.Failed = e.Failed || verdict.IsFailure()
	return e
}

// time returns the entry as lit's file has it.
func (e Entry) time() string {
	seconds := e.Elapsed.Seconds()
	if e.Failed {
		seconds = -max(seconds, 1e-6) // the sign marks a failure, and zero has none
	}
	return fmt.Sprintf("%e", seconds)
}

// Times maps a test's slash-separated path in its suite to its last outcome.
type Times map[string]Entry

// Read returns a suite's history, from the execution root or else the source root.
// History only orders tests, so whatever cannot be read is left out.
func Read(execRoot, sourceRoot string) Times {
	dir := execRoot
	text, err := files.ReadText(filepath.Join(dir, fileName))
	if errors.Is(err, fs.ErrNotExist) {
		dir = sourceRoot
		text, _ = files.ReadText(filepath.Join(dir, fileName))
	}
	times := parse(string(text))
	times.addVerdicts(dir)
	return times
}

// Record adds times to the history in the execution root.
// Runs that record at the same moment keep each other's entries.
func Record(execRoot, sourceRoot string, times Times) error {
	if len(times) == 0 {
		return nil
	}
	if err := os.MkdirAll(execRoot, 0o777); err != nil {
		return err
	}
	defer lock(execRoot)()
	all := Read(execRoot, sourceRoot)
	maps.Copy(all, times)
	if err := files.WriteAtomic(filepath.Join(execRoot, fileName), all.write); err != nil {
		return err
	}
	return all.writeVerdicts(execRoot)
}

// lock keeps other runs out of dir's history until unlock is called. Where the file
// system has no locks, or the holder is stuck, it gives up: the rename keeps the file whole.
func lock(dir string) (unlock func()) {
	path := dir
	if runtime.GOOS == "windows" { // which cannot lock a directory
		path = filepath.Join(dir, fileName+".lock")
	}
	fileLock, err := files.OpenLock(path)
	if err != nil {
		return func() {}
	}
	deadline := time.Now().Add(2 * time.Second)
	for {
		taken, err := fileLock.TryLock()
		if taken || err != nil || time.Now().After(deadline) {
			return fileLock.Close
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func parse(text string) Times {
	const longest = 1e9 // seconds; a larger number means a damaged line, and could overflow
	times := Times{}
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t")
		end := strings.IndexAny(line, " \t")
		if end < 0 {
			continue
		}
		seconds, err := strconv.ParseFloat(line[:end], 64)
		path := strings.TrimLeft(line[end:], " \t")
		if err == nil && path != "" && math.Abs(seconds) < longest {
			times[path] = Entry{Elapsed: time.Duration(math.Round(math.Abs(seconds) * 1e9)), Failed: seconds < 0}
		}
	}
	return times
}

func (times Times) write(w io.Writer) error {
	for _, path := range slices.Sorted(maps.Keys(times)) {
		if strings.ContainsAny(path, "\r\n") {
			continue // the format cannot hold it
		}
		if _, err := fmt.Fprintln(w, times[path].time(), path); err != nil {
			return err
		}
	}
	return nil
}
