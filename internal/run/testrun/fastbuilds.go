package testrun

import (
	"github.com/e2elit/e2elit/internal/cache"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/runner"
)

// announceSources tells fast builds which tests are to come. The cache may be nil.
func announceSources(compileCache *cache.Cache, chosen []*selection.Item) {
	if compileCache == nil || !compileCache.IsFast() {
		return
	}
	var paths []string
	for _, item := range chosen {
		paths = append(paths, item.Test.Source())
	}
	compileCache.ExpectSources(paths)
}

// fastCounts counts the tests that --fast-compile had a part in.
type fastCounts struct{ built, differed int }

func (r *recorder) noteFastBuild(result *runner.Result) {
	if result.FastBuild {
		r.fast.built++
	}
	if result.FastVerdict != "" {
		r.fast.differed++
		r.options.log().Warnf("%s ended in %s after a fast build, but not after a normal one, whose verdict counts. "+
			"Unless the test is flaky, this is a bug in --fast-compile; please report it",
			result.Test.Name(), result.FastVerdict)
	}
}

func (r *recorder) summarizeFastBuilds() {
	if r.cache != nil && r.cache.IsFast() {
		parts := []report.Part{{Name: "tests", Count: r.fast.built}, {Name: "differed", Count: r.fast.differed}}
		r.record.Counters = append(r.record.Counters, report.Counter{Title: "Fast Builds", Parts: parts})
	}
}
