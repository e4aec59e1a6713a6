package slurm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
)

// A job is a job array. Its cluster is empty unless sbatch was asked to choose one.
type job struct{ id, cluster string }

func (j job) clusterOption() []string {
	if j.cluster == "" {
		return nil
	}
	return []string{"--clusters=" + j.cluster}
}

// A task is what squeue says of one element of a job array.
type task struct{ state, node, reason string }

// A client speaks to Slurm. None of its commands needs accounting.
type client struct {
	// call runs a Slurm command, and returns what it printed.
	call func(ctx context.Context, name string, args ...string) (stdout, stderr string, err error)
}

// refusedOptions are those of sbatch with which the shards could not be followed.
var refusedOptions = []string{"-a", "--array", "-Q", "--quiet", "-W", "--wait", "--test-only", "--wrap"}

func checkSbatchOptions(options []string) error {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		if !strings.HasPrefix(name, "--") {
			name = name[:min(len(name), 2)]
		}
		if slices.Contains(refusedOptions, name) {
			return fmt.Errorf("--sbatch cannot hold %s, because e2elit submits and follows the job array itself", name)
		}
	}
	return nil
}

var jobLine = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`)

// submit starts one task for each shard. It also returns any remarks of sbatch.
// Of two options the later wins, so the user's come after our defaults and before our needs.
func (c client) submit(shards []int, options, script []string) (j job, remarks string, err error) {
	// Slurm would requeue without limit a shard that takes down every node it gets.
	defaults := []string{"--parsable", "--job-name=e2elit", "--no-requeue", "--output=/dev/null"}
	needs := []string{"--parsable", "--array=" + ranges(shards)} // a last option that lacks its value takes the spare one
	stdout, stderr, err := c.call(context.Background(), "sbatch", slices.Concat(defaults, options, needs, script)...)
	if err != nil {
		return job{}, "", fmt.Errorf("sbatch refused the job:\n%s", cmp.Or(stderr, err.Error()))
	}
	match := jobLine.FindStringSubmatch(stdout)
	if match == nil {
		return job{}, "", fmt.Errorf("sbatch gave no job ID; look for the job with squeue. It printed: %s", strings.TrimSpace(stdout+"\n"+stderr))
	}
	return job{match[1], match[2]}, stderr, nil
}

// ranges writes ascending numbers as in "1-3,7".
func ranges(numbers []int) string {
	var parts []string
	for len(numbers) > 0 {
		length := 1
		for length < len(numbers) && numbers[length] == numbers[0]+length {
			length++
		}
		part := strconv.Itoa(numbers[0])
		if length > 1 {
			part += "-" + strconv.Itoa(numbers[length-1])
		}
		parts, numbers = append(parts, part), numbers[length:]
	}
	return strings.Join(parts, ",")
}

// tasks returns a job's tasks by index. Slurm forgets those that ended more than MinJobAge ago.
func (c client) tasks(ctx context.Context, j job) (map[int]task, error) {
	args := append(j.clusterOption(), "--noheader", "--array", "--states=all", "--jobs="+j.id, "--format=%F|%K|%T|%N|%r")
	stdout, stderr, err := c.call(ctx, "squeue", args...)
	if err != nil && !strings.Contains(stderr, "Invalid job id specified") {
		return nil, fmt.Errorf("squeue failed: %s", cmp.Or(stderr, err.Error()))
	}
	return parseTasks(stdout, j.id), nil
}

// unstarted is the index of the one line that is left of all the tasks that were cancelled while they waited.
const unstarted = 0

func parseTasks(text, id string) map[int]task {
	tasks := map[int]task{}
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 5)
		if len(fields) < 5 || fields[0] != id { // --clusters adds a heading
			continue
		}
		index, _ := strconv.Atoi(fields[1]) // "N/A" becomes unstarted
		tasks[index] = task{state: fields[2], node: fields[3], reason: fields[4]}
	}
	return tasks
}

func (c client) cancel(j job, options ...string) error {
	const longest = 30 * time.Second
	ctx, release := context.WithTimeout(context.Background(), longest)
	defer release()
	if _, stderr, err := c.call(ctx, "scancel", slices.Concat(j.clusterOption(), options, []string{j.id})...); err != nil {
		return fmt.Errorf("cancel job %s yourself, because scancel failed: %s", j.id, cmp.Or(stderr, err.Error()))
	}
	return nil
}

// withheld begins the variables that would hide our jobs, ask questions, block, or pass for a task's own.
var withheld = []string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SLURM_RESTART_COUNT="}

func callSlurm(ctx context.Context, name string, args ...string) (stdout, stderr string, err error) {
	var out, messages bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stdout, command.Stderr = &out, &messages
	command.WaitDelay = time.Second
	proc.InOwnGroup(command) // an sbatch that Ctrl-C interrupts could leave a job whose ID nobody knows
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(withheld, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	err = command.Run()
	return out.String(), strings.TrimSpace(messages.String()), err
}
