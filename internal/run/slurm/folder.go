package slurm

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
)

// batchScript is the same for every run. All that varies comes as its arguments: the working directory,
// the run's folder and the command. It opens the log itself, because --output reads % and \ in a path.
// The command replaces the shell, so that `scancel --batch` reaches it.
const batchScript = `#!/bin/sh
# e2elit batch script, format 1
attempt=$2/$SLURM_ARRAY_TASK_ID-$SLURM_ARRAY_JOB_ID-${SLURM_RESTART_COUNT:-0}
exec 2>>"$attempt.err" >>"$attempt.out"
cd "$1" || exit 2
program=$3
shift 3
exec "$program" slurm --attempt="$attempt" -- --run-shard="$SLURM_ARRAY_TASK_ID" "$@"
`

// The files of an attempt. Their common stem is SHARD-JOB-RESTARTS, so
// a task that keeps running on a node that was given up cannot overwrite the files of a later attempt.
const (
	messagesSuffix = ".err"
	journalSuffix  = ".events"
	exitSuffix     = ".outcome"
)

// An attemptID names one start of a shard.
type attemptID struct {
	shard    int
	job      string
	restarts int // by Slurm itself
}

func parseAttempt(file string) (id attemptID, ok bool) {
	stem, isLog := strings.CutSuffix(file, messagesSuffix)
	_, err := fmt.Sscanf(strings.ReplaceAll(stem, "-", " "), "%d %s %d", &id.shard, &id.job, &id.restarts)
	return id, isLog && err == nil
}

// makeFolder creates the run's folder in parent, and returns it with the batch script's path.
func makeFolder(parent string) (dir, script string, err error) {
	if parent, err = filepath.Abs(parent); err != nil {
		return "", "", err
	}
	if dir, err = os.MkdirTemp(parent, ".e2elit-slurm-"); err != nil {
		return "", "", fmt.Errorf("%w; give --work-dir a folder that you can write and the nodes share", err)
	}
	script = filepath.Join(dir, "batch-script")
	return dir, script, files.WriteAtomic(script, func(w io.Writer) error {
		_, err := io.WriteString(w, batchScript)
		return err
	})
}
