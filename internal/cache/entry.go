package cache

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/store"
)

// maxOutput bounds the memory that one output takes.
const maxOutput = 256 << 20

// temporaryMark stands for the run's private folder. No path or variable can hold a NUL.
const temporaryMark = "\x00temporary\x00"

// An entry is the result of a successful command, and what it depended on.
type entry struct {
	Facts       []facts.Fact
	Outputs     []output // in the order of the command line
	Diagnostics diagnostics
}

type output struct {
	Data       []byte
	Executable bool
}

// When both streams go to one file, Stdout holds both in their order.
type diagnostics struct{ Stdout, Stderr []byte }

func (d diagnostics) replace(from, to string) diagnostics {
	if from == "" {
		return d
	}
	return diagnostics{
		bytes.ReplaceAll(d.Stdout, []byte(from), []byte(to)),
		bytes.ReplaceAll(d.Stderr, []byte(from), []byte(to)),
	}
}

func (d diagnostics) contain(text string) bool {
	return bytes.Contains(d.Stdout, []byte(text)) || bytes.Contains(d.Stderr, []byte(text))
}

func (e *entry) sameResult(other *entry) bool {
	sameOutput := func(a, b output) bool { return a.Executable == b.Executable && bytes.Equal(a.Data, b.Data) }
	return slices.EqualFunc(e.Outputs, other.Outputs, sameOutput) &&
		bytes.Equal(e.Diagnostics.Stdout, other.Diagnostics.Stdout) &&
		bytes.Equal(e.Diagnostics.Stderr, other.Diagnostics.Stderr)
}

// replay ignores write errors: a nil file is the null device, and a reader may leave early.
func (r *request) replay(d diagnostics) {
	d = d.replace(temporaryMark, r.options.TempDir)
	_, _ = r.cmd.Stdout.Write(d.Stdout)
	_, _ = r.cmd.Stderr.Write(d.Stderr)
}

func (r *request) restore(outputs []output) error {
	for i, out := range outputs {
		if err := writeOutput(r.outputs[i], out, r.cmd.Umask); err != nil {
			return err
		}
	}
	return nil
}

func writeOutput(path string, out output, umask *int) error {
	// A child forked meanwhile would hold the file open for writing, and running it would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	err := files.WriteAtomic(path, func(w io.Writer) error {
		_, err := w.Write(out.Data)
		return err
	})
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	if umask != nil {
		mode = 0o666 &^ fs.FileMode(*umask)
	}
	if out.Executable {
		mode |= mode & 0o444 >> 2
	}
	return os.Chmod(path, mode)
}

// stampOutputs gives a zero stamp for an output that does not exist.
func (r *request) stampOutputs() []host.Stamp {
	stamps := make([]host.Stamp, len(r.outputs))
	for i, path := range r.outputs {
		if info, err := os.Lstat(path); err == nil {
			stamps[i] = host.StampOf(info)
		}
	}
	return stamps
}

// readOutputs loads the files that the compiler has just written over those stamped before.
func (r *request) readOutputs(before []host.Stamp) ([]output, error) {
	var outputs []output
	for i, path := range r.outputs {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || host.StampOf(info) == before[i] {
			return nil, fmt.Errorf("an expected output was not written: %s", path)
		}
		if info.Size() > maxOutput {
			return nil, fmt.Errorf("an output is over %s: %s", formatSize(maxOutput), path)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read an output: %w", err)
		}
		outputs = append(outputs, output{data, info.Mode()&0o100 != 0})
	}
	return outputs, nil
}

// showsClock looks for what __DATE__ and __TIME__ gave between start and end, since
// token pasting can use them without spelling them. It allows for any time zone.
func (e *entry) showsClock(start, end time.Time) bool {
	texts := [][]byte{e.Diagnostics.Stdout, e.Diagnostics.Stderr}
	for _, out := range e.Outputs {
		texts = append(texts, out.Data)
	}
	return slices.ContainsFunc(texts, func(text []byte) bool {
		for _, days := range []int{-1, 0, 1} {
			if bytes.Contains(text, []byte(start.UTC().AddDate(0, 0, days).Format("Jan _2 2006"))) {
				return true
			}
		}
		return showsTime(text, start, end)
	})
}

func showsTime(text []byte, start, end time.Time) bool {
	const layout, zoneStep = "15:04:05", 15 * 60
	for at := 2; at < len(text); at++ {
		next := bytes.IndexByte(text[at:], ':')
		if at += next; next < 0 || at+6 > len(text) {
			break
		}
		if text[at+3] != ':' {
			continue
		}
		if clock, err := time.Parse(layout, string(text[at-2:at+6])); err == nil {
			elapsed := ((clock.Unix()-start.Unix())%zoneStep + zoneStep) % zoneStep
			if elapsed <= end.Unix()-start.Unix() {
				return true
			}
		}
	}
	return false
}

// put stores an entry. A long run also evicts as it goes, after each tenth of the cap.
func (r *request) put(result *entry) error {
	size, err := store.Write(r.store.Vacancy(r.key), result)
	if err != nil {
		return fmt.Errorf("cannot write to the cache: %w", err)
	}
	step := max(r.options.MaxBytes/10, 1)
	if total := r.added.Add(size); total/step != (total-size)/step {
		_, _ = r.store.Evict(r.options.MaxBytes) // Close evicts again, and reports
	}
	return nil
}
