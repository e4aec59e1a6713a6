package sycl

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/substitutions"
)

const (
	maxProbeOutput = 8 << 20  // of each stream
	maxShownOutput = 64 << 10 // of what a ProbeResult keeps
)

// run calls the compiler for one probe. The entries expand its arguments.
// SourceDir is on the cache's disk. A failure which that disk may have caused must not pass for
// an absent feature, so the probe is then repeated in TempDir.
func (p *prober) run(ctx context.Context, probe config.Probe, entries []substitutions.Entry) (ProbeResult, error) {
	source := filepath.Join(p.options.SourceDir, probeName(probe)+".cpp")
	written, err := writeProbeSource(source, probe.Source)
	var result ProbeResult
	if err != nil {
		err = fmt.Errorf("the probe for %s: %w", probe.Feature, err)
	} else {
		result, err = p.compile(ctx, probe, source, entries)
	}
	if result.Passed || p.options.SourceDir == p.options.TempDir || isSourceUsable(source, written) {
		return result, err
	}
	return p.withoutCache().run(ctx, probe, entries)
}

func (p *prober) withoutCache() *prober {
	uncached := &prober{builder: p.builder, options: p.options, answers: p.answers}
	uncached.options.SourceDir = p.options.TempDir
	return uncached
}

// probeName is a hash of the probe, so that the compile cache finds its source on the next run.
func probeName(probe config.Probe) string {
	digest := sha256.Sum256([]byte(probe.Source + "\x00" + probe.Arguments))
	return fmt.Sprintf(".probe-%x", digest[:8]) // hidden, so that a cache inside a suite adds no tests
}

// writeProbeSource writes text to path, unless it is there already, and describes the file.
func writeProbeSource(path, text string) (os.FileInfo, error) {
	if stored, err := os.ReadFile(path); err != nil || string(stored) != text {
		err := files.WriteAtomic(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return os.Stat(path)
}

// isSourceUsable reports whether a source is still the file that was written, in a folder with room for outputs.
func isSourceUsable(path string, written os.FileInfo) bool {
	now, err := os.Stat(path)
	if err != nil || written == nil || host.StampOf(now) != host.StampOf(written) {
		return false
	}
	dir := filepath.Dir(path)
	return host.CheckWritable(dir) == nil && !host.IsNearlyFull(dir)
}

func (p *prober) compile(
	ctx context.Context, probe config.Probe, source string, entries []substitutions.Entry,
) (ProbeResult, error) {
	m := p.builder.machine
	arguments, err := p.arguments(probe, source, entries)
	if err != nil {
		return ProbeResult{}, fmt.Errorf("the probe for %s: %w", probe.Feature, err)
	}
	command := append([]string{m.Values["dpcpp_compiler"]}, arguments...)
	answer, err := p.compileSource(ctx, command, source, m.Env)
	if err != nil {
		return ProbeResult{}, fmt.Errorf("the probe for %s: %w", probe.Feature, err)
	}
	return newProbeResult(probe.Feature, command, answer), nil
}

func newProbeResult(feature string, command []string, answer pyconfig.Answer) ProbeResult {
	output := slices.Concat(answer.Stdout, answer.Stderr)
	output = output[:min(len(output), maxShownOutput)]
	return ProbeResult{Feature: feature, Command: command, Passed: answer.Status == 0, Output: string(output)}
}

// callCompiler runs a command within the time limit. An error means that its status says nothing of a feature.
func (p *prober) callCompiler(
	ctx context.Context, command []string, dir string, variables environ.Map,
) (pyconfig.Answer, error) {
	env := environ.With(variables.List(), p.options.TempVariables...)
	if cuda := findCUDA(variables); cuda != "" { // tests get it only if the devices or targets call for it
		env = environ.With(env, "CUDA_PATH="+cuda)
	}
	limited, cancel := activetime.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	answer, cacheNote, err := p.execute(limited, proc.Command{Path: command[0], Args: command, Dir: dir, Env: env})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("no answer within %v; if the machine is that slow, raise --probe-timeout", p.options.Timeout)
	}
	status, output := answer.Status, newProbeResult("", command, answer).Output
	// A signal, or the loader's and the shell's statuses, mean a broken compiler.
	// Counting that as an absent feature would silently make tests unsupported.
	isBroken := status < 0 || status == 126 || status == 127
	if err == nil && isBroken && p.builder.machine.Mode != RunOnly {
		err = fmt.Errorf("the compiler does not work (status %d): %.1000s", status, strings.TrimSpace(output))
	}
	if err != nil {
		return answer, fmt.Errorf("%s: %w", words.Join(command), err)
	}
	p.builder.in.Log.Debugf("probe: %s: exit status %d, %s\n%s",
		words.Join(command), status, cmp.Or(cacheNote, "no cache"), output)
	return answer, nil
}

// arguments expands a probe's arguments.
func (p *prober) arguments(probe config.Probe, source string, entries []substitutions.Entry) ([]string, error) {
	table := substitutions.NewTable(entries, []substitutions.Entry{
		{Key: "%s", Value: substitutions.Word(source)},
		{Key: "%t", Value: substitutions.Word(filepath.Join(p.options.TempDir, probeName(probe)+".out"))},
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

// execute runs a command through the cache, if there is one.
func (p *prober) execute(ctx context.Context, cmd proc.Command) (answer pyconfig.Answer, cacheNote string, err error) {
	for _, stream := range []**os.File{&cmd.Stdout, &cmd.Stderr} {
		log, createErr := os.CreateTemp(p.options.TempDir, "probe-*.log")
		if createErr != nil {
			return answer, "", createErr
		}
		defer func() { err = errors.Join(err, log.Close(), os.Remove(log.Name())) }()
		*stream = log
	}
	tree := proc.NewTree()
	defer tree.Close()
	if p.cache != nil {
		answer.Status, cacheNote, err = p.cache(ctx, cmd, tree.Run)
	} else {
		answer.Status, err = tree.Run(ctx, cmd)
	}
	var stdoutErr, stderrErr error
	answer.Stdout, stdoutErr = io.ReadAll(io.NewSectionReader(cmd.Stdout, 0, maxProbeOutput))
	answer.Stderr, stderrErr = io.ReadAll(io.NewSectionReader(cmd.Stderr, 0, maxProbeOutput))
	return answer, cacheNote, errors.Join(err, stdoutErr, stderrErr)
}
