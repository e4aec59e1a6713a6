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

// A jobArray is one submission. Its cluster is empty unless sbatch was asked to choose one.
type jobArray struct{ id, cluster string }

func (j jobArray) clusterOption() []string {
	if j.cluster == "" {
		return nil
	}
	return []string{"--clusters=" + j.cluster}
}

// A task is what squeue says of one element of a job array.
type task struct{ state, node, reason string }

// A client runs Slurm's commands. None of them needs accounting.
type client struct {
	// call runs a Slurm command, and returns what it printed.
	call func(ctx context.Context, name string, args ...string) (stdout, stderr string, err error)
}

// refusedOptions are the options of sbatch that would keep e2elit from following the shards.
var refusedOptions = []string{"-a", "--array", "-Q", "--quiet", "-W", "--wait", "--test-only", "--wrap"}

func checkSbatchOptions(options []string) error {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		if !strings.HasPrefix(name, "--") {
			name = name[:min(len(name), 2)]
		}
		if slices.Contains(refusedOptions, name) {
			return fmt.Errorf(
				"--sbatch cannot hold %s, because e2elit submits and follows the job array itself", name)
		}
	}
	return nil
}

var jobLine = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`)

// submit starts one task for each shard. It also returns what sbatch printed on stderr.
// A later option overrides an earlier one, so the user's come after our defaults and before the required ones.
func (c client) submit(shards []int, options, script []string) (j jobArray, messages string, err error) {
	// Slurm would requeue without limit a shard that takes down every node it gets.
	defaults := []string{"--parsable", "--job-name=e2elit", "--no-requeue", "--output=/dev/null"}
	// If the user's last option lacks its value, it consumes this second --parsable and not --array.
	required := []string{"--parsable", "--array=" + ranges(shards)}
	args := slices.Concat(defaults, options, required, script)
	stdout, stderr, err := c.call(context.Background(), "sbatch", args...)
	if err != nil {
		return jobArray{}, "", fmt.Errorf("sbatch refused the job:\n%s", cmp.Or(stderr, err.Error()))
	}
	match := jobLine.FindStringSubmatch(stdout)
	if match == nil {
		printed := strings.TrimSpace(stdout + "\n" + stderr)
		err := fmt.Errorf("sbatch gave no job ID; look for the job with squeue. It printed: %s", printed)
		return jobArray{}, "", err
	}
	return jobArray{match[1], match[2]}, stderr, nil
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
		parts = append(parts, part)
		numbers = numbers[length:]
	}
	return strings.Join(parts, ",")
}

// tasks returns a job's tasks by index. Slurm forgets those that ended more than MinJobAge ago.
func (c client) tasks(ctx context.Context, j jobArray) (map[int]task, error) {
	args := append(j.clusterOption(),
		"--noheader", "--array", "--states=all", "--jobs="+j.id, "--format=%F|%K|%T|%N|%r")
	stdout, stderr, err := c.call(ctx, "squeue", args...)
	// squeue exits with 1 for every error, so only its message shows that the job is forgotten.
	forgotten := strings.Contains(stderr, "Invalid job id specified")
	if err != nil && !forgotten {
		return nil, fmt.Errorf("squeue failed: %s", cmp.Or(stderr, err.Error()))
	}
	return parseTasks(stdout, j.id), nil
}

// unstarted is the index that we give to the one line that squeue prints for all tasks cancelled in the queue.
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

func (c client) cancel(j jobArray, options ...string) error {
	const timeout = 30 * time.Second
	ctx, release := context.WithTimeout(context.Background(), timeout)
	defer release()
	args := slices.Concat(j.clusterOption(), options, []string{j.id})
	if _, stderr, err := c.call(ctx, "scancel", args...); err != nil {
		return fmt.Errorf("cancel job %s yourself, because scancel failed: %s", j.id, cmp.Or(stderr, err.Error()))
	}
	return nil
}

// droppedVariables are prefixes of the environment variables that Slurm's commands do not get. They could
// filter out our jobs, make a command prompt or wait, or give a task the restart count of an enclosing job.
var droppedVariables = []string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SLURM_RESTART_COUNT="}

func callSlurm(ctx context.Context, name string, args ...string) (stdout, stderr string, err error) {
	var out, messages bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stdout = &out
	command.Stderr = &messages
	command.WaitDelay = time.Second
	proc.InOwnGroup(command) // an sbatch that Ctrl-C interrupts could leave a job whose ID nobody knows
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(droppedVariables, func(prefix string) bool {
			return strings.HasPrefix(variable, prefix)
		})
	})
	err = command.Run()
	return out.String(), strings.TrimSpace(messages.String()), err
}
