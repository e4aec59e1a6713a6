package testrun

import (
	"fmt"

	"github.com/e2elit/e2elit/internal/report"
)

// summarizeCache adds the compile cache's lines to the summary. It returns an error if an entry was stale.
func (r *recorder) summarizeCache() error {
	if r.cache == nil || r.options.Workspace.Live.NoCache {
		return nil
	}
	counts := r.cache.Counts()
	if counts.Hits+counts.Misses+counts.Uncached == 0 {
		return nil
	}
	parts := []report.Part{
		{Name: "hits", Count: counts.Hits},
		{Name: "misses", Count: counts.Misses},
		{Name: "uncached", Count: counts.Uncached},
	}
	if r.options.Workspace.Live.Cache.Verify {
		parts = append(parts,
			report.Part{Name: "verified", Count: counts.Verified},
			report.Part{Name: "stale", Count: len(counts.Stale)},
			report.Part{Name: "not reproducible", Count: len(counts.NotReproducible)})
	}
	r.record.Counters = append(r.record.Counters, report.Counter{Title: "Compile Cache", Parts: parts})
	if cause, found := r.cache.CommonCause(); found {
		shared := []report.Part{{Name: "because " + cause.Reason, Count: cause.Count}}
		r.record.Counters = append(r.record.Counters, report.Counter{Title: "Cache Misses", Parts: shared})
	}
	for _, command := range counts.Stale {
		r.options.log().Warnf("stale cache entry for: %s", command)
	}
	for _, command := range counts.NotReproducible {
		r.options.log().Notef("this build is not reproducible, so its cache entry cannot be verified: %s", command)
	}
	if len(counts.Stale) > 0 {
		return fmt.Errorf("the compile cache had %d stale result(s); please report this", len(counts.Stale))
	}
	return nil
}
