package sycl

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/substitutions"
)

const maxProbeOutput = 64 << 10

// run calls the compiler for one probe. The entries expand its arguments.
func (p *prober) run(ctx context.Context, probe config.Probe, entries []substitutions.Entry) (ProbeResult, error) {
	m := p.builder.machine
	arguments, err := p.prepare(probe, entries)
	if err != nil {
		return ProbeResult{}, fmt.Errorf("the probe for %s: %w", probe.Feature, err)
	}
	command := append([]string{m.Values["dpcpp_compiler"]}, arguments...)
	env := environ.With(m.Env.List(), p.options.TempVariables...)
	if cuda := findCUDA(m.Env); cuda != "" { // tests get it only if the devices or targets call for it
		env = environ.With(env, "CUDA_PATH="+cuda)
	}
	limited, cancel := context.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	status, output, err := p.execute(limited, proc.Command{
		Path: command[0], Args: command, Dir: p.options.SourceDir, Env: env,
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("no answer within %v; if the machine is that slow, raise --probe-timeout", p.options.Timeout)
	}
	// A signal, or the loader's and the shell's statuses, mean a broken compiler.
	// Counting that as an absent feature would silently make tests unsupported.
	isBroken := status < 0 || status == 126 || status == 127
	if err == nil && isBroken && m.Mode != RunOnly {
		err = fmt.Errorf("the compiler does not work (status %d): %.1000s", status, strings.TrimSpace(output))
	}
	if err != nil {
		return ProbeResult{}, fmt.Errorf("the probe for %s: %s: %w", probe.Feature, words.Join(command), err)
	}
	p.builder.in.Log.Debugf("probe %s: %s: exit status %d\n%s", probe.Feature, words.Join(command), status, output)
	return ProbeResult{Feature: probe.Feature, Command: command, Passed: status == 0, Output: output}, nil
}

// prepare writes the probe's source and returns the compiler's arguments.
// The file is named after a hash of the probe, so that the compile cache finds it on the next run.
func (p *prober) prepare(probe config.Probe, entries []substitutions.Entry) ([]string, error) {
	digest := sha256.Sum256([]byte(probe.Source + "\x00" + probe.Arguments))
	name := fmt.Sprintf(".probe-%x", digest[:8]) // hidden, so that a cache inside a suite adds no tests
	source := filepath.Join(p.options.SourceDir, name+".cpp")
	if stored, err := os.ReadFile(source); err != nil || string(stored) != probe.Source {
		err := files.WriteAtomic(source, func(w io.Writer) error {
			_, err := io.WriteString(w, probe.Source)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	table := substitutions.NewTable(entries, []substitutions.Entry{
		{Key: "%s", Value: substitutions.Word(source)},
		{Key: "%t", Value: substitutions.Word(filepath.Join(p.options.TempDir, name+".out"))},
	})
	text, err := table.Expand("compiler "+probe.Arguments, nil)
	if err != nil {
		return nil, err
	}
	line, err := shell.Parse(text)
	if err != nil {
		return nil, err
	}
	return line.Commands()[0][1:], nil
}

// execute runs a command through the cache, if there is one, and returns the start of its output.
func (p *prober) execute(ctx context.Context, cmd proc.Command) (status int, output string, err error) {
	log, err := os.CreateTemp(p.options.TempDir, "probe-*.log")
	if err != nil {
		return 0, "", err
	}
	defer func() { err = errors.Join(err, log.Close(), os.Remove(log.Name())) }()
	cmd.Stdout = log
	cmd.Stderr = log
	tree := proc.NewTree()
	defer tree.Close()
	if p.cache != nil {
		status, _, err = p.cache(ctx, cmd, tree.Run)
	} else {
		status, err = tree.Run(ctx, cmd)
	}
	var text strings.Builder
	_, readErr := io.Copy(&text, io.NewSectionReader(log, 0, maxProbeOutput))
	return status, text.String(), errors.Join(err, readErr)
}
