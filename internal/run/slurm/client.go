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

const (
	// submitTimeout allows for sbatch's own retries while the queue is full.
	submitTimeout = 10 * time.Minute
	// callTimeout is for the other commands. It is well above Slurm's default MessageTimeout.
	callTimeout = time.Minute
)

// ask runs a command about a job or its cluster.
func (c client) ask(ctx context.Context, j jobArray, name string, args ...string) (stdout, stderr string, err error) {
	ctx, release := context.WithTimeout(ctx, callTimeout)
	defer release()
	stdout, stderr, err = c.call(ctx, name, append(j.clusterOption(), args...)...)
	switch {
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("%s gave no answer", name)
	case err != nil:
		err = fmt.Errorf("%s failed: %s", name, cmp.Or(stderr, err.Error()))
	}
	return stdout, stderr, err
}

var jobLine = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`)

// submit starts one task for each shard, at most maxRunning at once unless that is 0.
// It also returns what sbatch printed on stderr.
// A later option overrides an earlier one, so the user's come after our defaults and before the required ones.
func (c client) submit(
	ctx context.Context, shards []int, maxRunning int, options, script []string,
) (j jobArray, messages string, err error) {
	// With --requeue, a failed Prolog holds the task. Without it, Slurm cancels the task, just as a user would.
	defaults := []string{"--parsable", "--job-name=e2elit", "--requeue", "--output=/dev/null"}
	array := ranges(shards)
	if maxRunning > 0 {
		array += "%" + strconv.Itoa(maxRunning)
	}
	// If a site's own option lacks its value, it consumes this second --parsable and not --array.
	required := []string{"--parsable", "--array=" + array}
	ctx, release := context.WithTimeout(ctx, submitTimeout)
	defer release()
	stdout, stderr, err := c.call(ctx, "sbatch", slices.Concat(defaults, options, required, script)...)
	match := jobLine.FindStringSubmatch(stdout)
	switch {
	case match != nil && (err == nil || ctx.Err() != nil):
		return jobArray{match[1], match[2]}, stderr, nil
	case err != nil && ctx.Err() == nil:
		return jobArray{}, "", fmt.Errorf("sbatch refused the job:\n%s", cmp.Or(stderr, err.Error()))
	}
	printed := cmp.Or(strings.TrimSpace(stdout+"\n"+stderr), "nothing")
	return jobArray{}, "", fmt.Errorf("sbatch gave no job ID; look for the job with squeue. It printed: %s", printed)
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
	stdout, stderr, err := c.ask(ctx, j, "squeue",
		"--noheader", "--array", "--states=all", "--jobs="+j.id, "--format=%F|%K|%T|%N|%r")
	// squeue exits with 1 for every error, so only its message shows that the job is forgotten.
	forgotten := strings.Contains(stderr, "Invalid job id specified")
	if err != nil && !forgotten {
		return nil, err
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

// placement returns where a job's queued tasks may run: their partitions, separated by commas, and any --nodelist.
func (c client) placement(ctx context.Context, j jobArray) (partitions, nodeList string, err error) {
	stdout, _, err := c.ask(ctx, j, "squeue", "--noheader", "--states=PENDING", "--jobs="+j.id, "--format=%P|%n")
	lines := strings.Split(strings.TrimSpace(stdout), "\n")
	partitions, nodeList, _ = strings.Cut(lines[len(lines)-1], "|") // --clusters adds a heading
	return partitions, nodeList, err
}

type nodeHealth int

const (
	unknownHealth nodeHealth = iota
	inService
	outOfService
)

// outOfServiceStates matches the states of sinfo in which a node gets no new job until an administrator acts.
var outOfServiceStates = regexp.MustCompile(`^(drain|down|fail|inval)`)

// nodes returns the health of the nodes that options of sinfo select. It returns none if sinfo fails.
func (c client) nodes(ctx context.Context, j jobArray, selection ...string) map[string]nodeHealth {
	args := append([]string{"--noheader", "--Node", "--format=%N|%T"}, selection...)
	stdout, _, _ := c.ask(ctx, j, "sinfo", args...)
	nodes := map[string]nodeHealth{}
	for line := range strings.Lines(stdout) {
		name, state, found := strings.Cut(line, "|")
		if outOfServiceStates.MatchString(state) {
			nodes[name] = outOfService
		} else if found {
			nodes[name] = inService
		}
	}
	return nodes
}

// cancel calls scancel. The arguments name the job or some of its tasks.
func (c client) cancel(ctx context.Context, j jobArray, args ...string) error {
	_, _, err := c.ask(ctx, j, "scancel", args...)
	return err
}

// droppedVariables are prefixes of the environment variables that Slurm's commands do not get. They could filter
// out our jobs and nodes, stand for a refused option, or give a task the restart count of an enclosing job.
var droppedVariables = []string{
	"SQUEUE_", "SCANCEL_", "SINFO_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX=", "SLURM_RESTART_COUNT=",
}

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
