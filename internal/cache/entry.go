package cache

import (
	"bytes"
	"cmp"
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
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/cache/store"
)

// maxOutput bounds the memory that one output takes.
const maxOutput = 256 << 20

// tempDirPlaceholder stands for the run's private folder. No path or variable can hold a NUL.
const tempDirPlaceholder = "\x00temporary\x00"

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

// replay prints diagnostics. It ignores write errors: a nil file is the null device, and a reader may leave early.
func (r *request) replay(d diagnostics) {
	d = d.replace(tempDirPlaceholder, r.cache.options.TempDir)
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
		mode |= (mode & 0o444) >> 2 // whoever may read it may execute it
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

// readOutputs loads the files that the compiler has just written. Each must differ from its stamp in before.
func (r *request) readOutputs(before []host.Stamp) ([]output, error) {
	var outputs []output
	for i, path := range r.outputs {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || host.StampOf(info) == before[i] {
			return nil, refusal.New("an expected output was not written", path)
		}
		if info.Size() > maxOutput {
			return nil, refusal.New("an output is over "+formatSize(maxOutput), path)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, refusal.New("cannot read an output", err.Error())
		}
		outputs = append(outputs, output{data, info.Mode()&0o100 != 0})
	}
	return outputs, nil
}

// checkBuildTime looks for the values that __DATE__ and __TIME__ had between start and end, in any
// time zone. Scanning the sources is not enough, because token pasting can produce these macros.
func (r *request) checkBuildTime(e *entry, start, end time.Time) error {
	check := func(place string, text []byte) error {
		if found := cmp.Or(findDate(text, start), findTimeOfDay(text, start, end)); found != "" {
			detail := fmt.Sprintf("%q in %s", found, place)
			return refusal.New("the output holds the date or time of some time zone", detail)
		}
		return nil
	}
	err := cmp.Or(check("standard output", e.Diagnostics.Stdout), check("standard error", e.Diagnostics.Stderr))
	for i, out := range e.Outputs {
		err = cmp.Or(err, check(r.outputs[i], out.Data))
	}
	return err
}

func findDate(text []byte, now time.Time) string {
	for _, days := range []int{-1, 0, 1} {
		if date := now.UTC().AddDate(0, 0, days).Format("Jan _2 2006"); bytes.Contains(text, []byte(date)) {
			return date
		}
	}
	return ""
}

func findTimeOfDay(text []byte, start, end time.Time) string {
	const layout = "15:04:05"
	const zoneStep = 15 * 60 // seconds; time zones differ by multiples of this
	for at := 2; at < len(text); at++ {
		next := bytes.IndexByte(text[at:], ':')
		at += next
		if next < 0 || at+6 > len(text) {
			break
		}
		if text[at+3] != ':' {
			continue
		}
		if clock, err := time.Parse(layout, string(text[at-2:at+6])); err == nil {
			elapsed := ((clock.Unix()-start.Unix())%zoneStep + zoneStep) % zoneStep
			if elapsed <= end.Unix()-start.Unix() {
				return clock.Format(layout)
			}
		}
	}
	return ""
}

func (r *request) put(result *entry) error {
	err := r.cache.write(r.key, result)
	if err == nil {
		r.cache.bytesAdded.Add(r.addToIndex())
	}
	return err
}

// write stores a value under a key. A long run also evicts as it goes, after each tenth of the size limit.
func (c *Cache) write(key store.Key, value any) error {
	size, err := store.Write(c.store.NextEntry(key), value)
	if err != nil {
		return refusal.New("cannot write to the cache", err.Error())
	}
	step := max(c.options.MaxBytes/10, 1)
	total := c.bytesAdded.Add(size)
	if total/step != (total-size)/step {
		_, _ = c.store.Evict(c.options.MaxBytes) // Close evicts again, and reports
	}
	return nil
}
