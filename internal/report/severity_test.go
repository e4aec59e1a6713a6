package report

import (
	"slices"
	"testing"

	"github.com/e2elit/e2elit/runner"
)

func TestMoreSevere(t *testing.T) {
	for _, c := range []struct{ more, less runner.Verdict }{
		{runner.Fail, runner.XPass},
		{runner.Fail, runner.Timeout},
		{runner.Timeout, runner.Unresolved},
		{runner.Unresolved, runner.XPass},
		{runner.XPass, runner.Skipped},
		{runner.Skipped, runner.FlakyPass},
		{runner.Skipped, runner.Pass},
		{runner.FlakyPass, runner.Pass},
		{runner.Pass, runner.XFail},
		{runner.XFail, runner.Unsupported},
		{runner.Unsupported, runner.Excluded},
		{runner.Excluded, ""},
	} {
		if !MoreSevere(c.more, c.less) || MoreSevere(c.less, c.more) {
			t.Errorf("%q should be more severe than %q", c.more, c.less)
		}
		if MoreSevere(c.less, c.less) {
			t.Errorf("%q is more severe than itself", c.less)
		}
	}
}

func TestEveryVerdictHasASeverity(t *testing.T) {
	all := convert(Categories, func(c Category) runner.Verdict { return c.Verdict })
	slices.Sort(all)
	if got := slices.Sorted(slices.Values(BySeverity)); !slices.Equal(got, all) {
		t.Errorf("BySeverity holds %v, want each of %v once", got, all)
	}
}
