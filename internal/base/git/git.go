// Package git asks the git program about a checkout.
package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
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

// ChangedSince returns the files of dir's checkout that differ from those at ref, or that are new and not ignored.
func ChangedSince(ctx context.Context, dir, ref string) (paths []string, err error) {
	top, err := run(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("git finds no checkout at %s: %w", dir, err)
	}
	top = strings.TrimSuffix(top, "\n")
	tree, err := run(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("git knows no commit %q in %s; check its spelling, or fetch it", ref, top)
	}
	changed, err := run(ctx, top, "diff", "--name-only", "--no-renames", "-z", strings.TrimSpace(tree), "--")
	if err != nil {
		return nil, err
	}
	untracked, err := run(ctx, top, "ls-files", "--others", "--exclude-standard", "-z")
	for name := range strings.SplitSeq(changed+untracked, "\x00") {
		if name != "" {
			paths = append(paths, filepath.Join(top, name))
		}
	}
	return paths, err
}
