package cache

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/e2elit/e2elit/internal/cache/host"
)

// verifyFast runs the same jobs without a server or stored front ends, and leaves their result in place.
// If that differs from the fast build, a second such run shows whether the jobs are reproducible.
func (r *request) verifyFast(ctx context.Context, result response) (response, error) {
	fast, err := r.currentOutputs()
	if err != nil {
		return response{}, err
	}
	normal, err := r.runJobsPlainly(ctx)
	if errors.Is(err, errJobFailed) {
		return response{}, r.reportWrongFastBuild(ctx, err)
	} else if err != nil {
		return response{}, err
	}
	if sameWithoutSymbols(fast, normal) {
		result.fast += "; it equals a normal build"
		r.cache.addToCounts(func(counts *Counts) { counts.Verified++ })
		return result, nil
	}
	again, err := r.runJobsPlainly(ctx)
	if err != nil {
		return response{}, err
	}
	if sameWithoutSymbols(normal, again) {
		return response{}, r.reportWrongFastBuild(ctx, errors.New("two normal builds agree, and it differs"))
	}
	result.fast += "; it cannot be verified, because the build is not reproducible"
	r.cache.addToCounts(func(counts *Counts) {
		counts.NotReproducible = append(counts.NotReproducible, commandLine(r.cmd))
	})
	return result, nil
}

func (r *request) currentOutputs() ([]output, error) {
	return r.readOutputs(make([]host.Stamp, len(r.outputs)))
}

// reportWrongFastBuild counts a fast build that differs from a normal one, and removes it from the cache.
func (r *request) reportWrongFastBuild(ctx context.Context, reason error) error {
	if path := r.lookUp(ctx).path; path != "" {
		_ = os.Remove(path) // the run fails in any case
	}
	if b, err := r.newJobBuild(ctx); err == nil {
		defer b.close()
		for _, path := range r.cache.store.Entries(b.frontEndKey()) {
			_ = os.Remove(path)
		}
	}
	r.cache.addToCounts(func(counts *Counts) { counts.Stale = append(counts.Stale, commandLine(r.cmd)) })
	return fmt.Errorf("the fast build was WRONG: %w", reason)
}

func (c *Cache) addToCounts(add func(*Counts)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	add(&c.counts)
}

func (r *request) runJobsPlainly(ctx context.Context) ([]output, error) {
	b, err := r.newJobBuild(ctx)
	if err != nil {
		return nil, err
	}
	defer b.close()
	if err := b.run(ctx, withoutShortcuts); err != nil {
		return nil, err
	}
	return r.currentOutputs()
}

// sameWithoutSymbols compares files as they would be after strip.
func sameWithoutSymbols(a, b []output) bool {
	isSame := func(x, y output) bool { return bytes.Equal(loadedBytes(x.Data), loadedBytes(y.Data)) }
	return slices.EqualFunc(a, b, isSame)
}

// loadedBytes returns the sections that a linked program loads, without its build ID. It returns any other file whole.
func loadedBytes(data []byte) []byte {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil || file.Type == elf.ET_REL {
		return data
	}
	var loaded []byte
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_ALLOC == 0 || section.Name == ".note.gnu.build-id" {
			continue
		}
		content, _ := section.Data() // a section that the loader zeroes has none
		loaded = append(fmt.Appendf(loaded, "%s %d %d\n", section.Name, section.Addr, section.Size), content...)
	}
	return loaded
}
