//go:build unix

package runner_test

import (
	"context"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/base/fastbuild"
	"github.com/e2elit/e2elit/runner"
)

func TestTimeSpentOnAFastBuildIsNoTimeout(t *testing.T) {
	t.Parallel()
	plan := newPlan(t.TempDir(), "slow", runner.Step{Command: "sleep 0"})
	plan.AllowsFastBuilds = true
	plan.Timeout = 3 * time.Second
	hangIfFast := func(ctx context.Context, _ runner.Command, _ runner.Exec) (int, string, error) {
		if permit := fastbuild.PermitOf(ctx); permit != nil {
			permit.MarkTried()
			<-ctx.Done()
		}
		return 0, "", ctx.Err()
	}
	var result runner.Result
	jobs := []runner.Job{newJob("slow", plan)}
	err := runner.Run(t.Context(), jobs, runner.Options{Intercept: hangIfFast}, func(event runner.Event) {
		if finished, ok := event.(runner.Finished); ok {
			result = *finished.Result
		}
	})
	if err != nil || result.Verdict != runner.Pass || result.FastVerdict != "" {
		t.Errorf("got %v, %+v", err, result)
	}
}
