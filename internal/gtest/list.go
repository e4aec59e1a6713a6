// Package gtest lists the cases of GoogleTest programs, and runs them in shards as lit does.
// After a crash or a timeout it also finds the case at fault, and runs the rest.
package gtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
)

// A Program is a GoogleTest executable. It runs in the current directory, as under lit.
type Program struct {
	Path        string
	Launcher    []string // goes in front of Path
	Env         []string
	ListTimeout time.Duration
}

// A Case is one test of a program.
type Case struct{ Suite, Name string }

// String returns the name that GoogleTest prints, and that its filters match.
func (c Case) String() string { return c.Suite + "." + c.Name }

func (c Case) isDisabled() bool {
	isMarked := func(name string) bool { return strings.Contains("/"+name, "/DISABLED_") }
	return isMarked(c.Suite) || isMarked(c.Name)
}

// command returns the program's command, below any further launcher.
func (p *Program) command(outer []string, variables []string, args ...string) (proc.Command, error) {
	cmd := proc.Command{Args: slices.Concat(outer, p.Launcher, []string{p.Path}, args)}
	cmd.Env = environ.With(p.Env, variables...)
	pathList, _ := environ.Lookup(cmd.Env, "PATH")
	var found bool
	if cmd.Path, found = proc.LookPath(cmd.Args[0], pathList, ""); !found {
		return cmd, fmt.Errorf("%s: command not found", cmd.Args[0])
	}
	return cmd, nil
}

// List returns the cases that are not disabled. An error holds what the program printed.
func (p *Program) List(ctx context.Context) ([]Case, error) {
	const enabled = "--gtest_filter=-*DISABLED_*"
	cases, printed, err := p.list(ctx, nil, enabled)
	if err != nil || len(cases) > 0 {
		return cases, err
	}
	// Any program can list nothing. Only GoogleTest also writes its list to a file on request.
	dir, err := os.MkdirTemp("", "e2elit-gtest-")
	if err != nil {
		return nil, proc.HostFault(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "list.json")
	if _, _, err := p.list(ctx, []string{outputVariable + file}, enabled); err != nil || readReport(file) != nil {
		return nil, err
	}
	return nil, fmt.Errorf("it lists no test case, and does not answer as a GoogleTest program does\n%s", printed)
}

func (p *Program) list(ctx context.Context, variables []string, args ...string) (_ []Case, printed string, _ error) {
	cmd, err := p.command(nil, variables, append([]string{"--gtest_list_tests"}, args...)...)
	if err != nil {
		return nil, "", err
	}
	limited, cancel := activetime.WithTimeout(ctx, p.ListTimeout)
	defer cancel()
	output, err := proc.Capture(limited, cmd, "")
	excerpt := proc.ClippedBuffer{Head: maxCaseOutput / 2, Tail: maxCaseOutput / 2}
	fmt.Fprint(&excerpt, output.Stdout, output.Stderr)
	printed = fmt.Sprintf("Script:\n--\n%s\n--\n%s", words.Join(cmd.Args), excerpt.String())
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("no list within %v; if it is that slow, raise --probe-timeout", p.ListTimeout)
	} else if err == nil && output.Status != 0 {
		err = fmt.Errorf("listing its cases ended with %s", proc.DescribeStatus(output.Status))
	}
	if err != nil {
		return nil, printed, fmt.Errorf("%w\n%s", err, printed)
	}
	return parseList(output.Stdout), printed, nil
}

// The lines of a listing may end in a comment with the parameter of a type or a value.
var (
	suiteLine = regexp.MustCompile(`^(\S.*?)\.(?:  # .*)?$`)
	caseLine  = regexp.MustCompile(`^  (\S+)(?:  # .*)?$`)
)

// parseList passes over other lines, because programs may print anything before and after their list.
func parseList(text string) (cases []Case) {
	suite := ""
	for line := range strings.SplitSeq(files.UnixLineEnds(text), "\n") { // a progress meter ends in a bare CR
		if name := caseLine.FindStringSubmatch(line); name != nil && suite != "" {
			cases = append(cases, Case{suite, name[1]})
		} else if name := suiteLine.FindStringSubmatch(line); name != nil {
			suite = name[1]
		}
	}
	return cases
}

// ShardCount is lit's rule: shards of 512 cases, halved until each core has one.
func ShardCount(cases, cores int) int {
	for size := 512; ; size /= 2 {
		if count := (cases + size - 1) / size; count >= cores || size == 1 {
			return count
		}
	}
}
