//go:build unix

package runner_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/e2elit/e2elit/runner"
)

func newPlan(dir, name string, steps ...runner.Step) runner.Plan {
	return runner.Plan{
		Steps:    steps,
		Dir:      dir,
		TempBase: filepath.Join(dir, name),
		Env:      os.Environ(),
		Timeout:  time.Minute,
	}
}

func newJob(name string, plan runner.Plan) runner.Job {
	return runner.Job{
		Tests: []runner.Test{{Suite: "demo", Path: name}},
		Plan:  func() []runner.Plan { return []runner.Plan{plan} },
	}
}

func Example() {
	jobs := []runner.Job{
		newJob("good", newPlan(os.TempDir(), "good", runner.Step{Command: "echo hello | grep hello"})),
		newJob("bad", newPlan(os.TempDir(), "bad", runner.Step{Command: "not true"})),
	}
	err := runner.Run(context.Background(), jobs, runner.Options{}, func(event runner.Event) {
		if finished, ok := event.(runner.Finished); ok {
			fmt.Println(finished.Result.Verdict, finished.Result.Test.Name())
		}
	})
	fmt.Println(err)
	// Output:
	// PASS demo :: good
	// FAIL demo :: bad
	// <nil>
}
