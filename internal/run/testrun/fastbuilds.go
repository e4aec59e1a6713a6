package testrun

import (
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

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
