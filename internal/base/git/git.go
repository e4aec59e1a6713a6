// Package git asks the git program about a checkout.
package git

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"
)

// Commit returns the commit that dir's checkout is at, or "" if git cannot tell within a few seconds.
func Commit(ctx context.Context, dir string) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	commit, _ := run(ctx, dir, "rev-parse", "--verify", "HEAD")
	return strings.TrimSpace(commit)
}

// run returns git's output. If git fails, the error is its message.
func run(ctx context.Context, dir string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = dir
	command.WaitDelay = time.Second
	output, err := command.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return "", err
	}
	return string(output), nil
}
