package sycl

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/substitutions"
)

// DefaultProbeTimeout is how long one call of the compiler may take at start-up.
const DefaultProbeTimeout = 60 * time.Second

const maxProbeOutput = 64 << 10

// A ProbeResult is the compiler's answer to one question.
type ProbeResult struct {
	Feature string   `json:"feature"`
	Command []string `json:"command"`
	Passed  bool     `json:"passed"`
	Output  string   `json:"output"`
}

// Questions whose answers are not features.
var (
	targetsQuestion = config.Probe{Feature: "--print-targets", Arguments: "--print-targets"}
	familyQuestion  = config.Probe{Feature: defaultAOTTarget, Arguments: "-fsycl -fsycl-targets=" + defaultAOTTarget + " -c -### %s"}
)

// answers holds the results by ProbeResult.Feature.
type answers map[string]ProbeResult

// askCompiler runs every probe that the parameters leave open, all at once but for cl_options.
func (m *Machine) askCompiler(ctx context.Context, options ProbeOptions) (answers, error) {
	if !m.HasCompiler() {
		return m.recordedAnswers(), nil
	}
	probes := slices.DeleteFunc(slices.Clone(m.Profile.Probes), func(p config.Probe) bool {
		return options.DevicesOnly || p.Feature == "preview-breaking-changes-supported" && m.Values["test-preview-mode"] != ""
	})
	if m.Mode == BuildOnly && m.Values["sycl_build_targets"] == "all" {
		probes = append(append(probes, targetsQuestion), m.targetTrials()...)
	}
	if m.Mode == BuildOnly && !options.DevicesOnly {
		probes = append(probes, versionQuestion)
	}
	if m.Values["gpu_aot_target"] == "" && m.Values["dpcpp_compiler"] != "" {
		probes = append(probes, familyQuestion)
	}
	assumed := m.Features.With()
	all := answers{}
	for _, probe := range probes {
		if probe.Feature == "cl_options" {
			result, err := m.runProbe(ctx, options, probe, nil)
			if all[probe.Feature] = result; err != nil {
				return nil, err
			}
			if !result.Passed {
				continue
			}
		}
		assumed.Add(probe.Feature) // so that %hip_options has a value to try
	}
	entries := m.suiteSubstitutions(assumed)
	probes = slices.DeleteFunc(probes, func(p config.Probe) bool { return p.Feature == "cl_options" })
	results := make([]ProbeResult, len(probes))
	group, ctx := errgroup.WithContext(ctx)
	for i, probe := range probes {
		group.Go(func() (err error) {
			results[i], err = m.runProbe(ctx, options, probe, entries)
			return err
		})
	}
	err := group.Wait()
	for _, result := range results {
		all[result.Feature] = result
	}
	return all, err
}

func (m *Machine) runProbe(ctx context.Context, options ProbeOptions, probe config.Probe, entries []substitutions.Entry) (ProbeResult, error) {
	result := ProbeResult{Feature: probe.Feature}
	arguments, err := probeArguments(options, probe, entries)
	if err != nil {
		return result, fmt.Errorf("the probe for %s: %w", probe.Feature, err)
	}
	result.Command = append([]string{m.Values["dpcpp_compiler"]}, arguments...)
	if options.Timeout == 0 {
		options.Timeout = DefaultProbeTimeout
	}
	limited, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	env := environ.With(m.Env.List(), options.TempVariables...)
	if cuda := findCUDA(m.Env); cuda != "" { // tests get it only if the devices or targets call for it
		env = environ.With(env, "CUDA_PATH="+cuda)
	}
	status, output, err := execute(limited, options, proc.Command{Path: result.Command[0], Args: result.Command, Dir: options.SourceDir, Env: env})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("no answer within %v; if the machine is that slow, raise --probe-timeout", options.Timeout)
	}
	// These statuses are the loader's and the shell's. Taken for a "no", they would make tests unsupported in silence.
	if err == nil && (status < 0 || status == 126 || status == 127) && m.Mode != RunOnly {
		err = fmt.Errorf("the compiler does not work (status %d): %.1000s", status, strings.TrimSpace(output))
	}
	if err != nil {
		return result, fmt.Errorf("the probe for %s: %s: %w", probe.Feature, words.Join(result.Command), err)
	}
	result.Passed, result.Output = status == 0, output
	m.log.Debugf("probe %s: %s: exit status %d\n%s", probe.Feature, words.Join(result.Command), status, output)
	return result, nil
}

// probeArguments writes the probe's source under a name that its text decides, so that a cache can know it again.
func probeArguments(options ProbeOptions, probe config.Probe, entries []substitutions.Entry) ([]string, error) {
	digest := sha256.Sum256([]byte(probe.Source + "\x00" + probe.Arguments))
	name := fmt.Sprintf(".probe-%x", digest[:8]) // hidden, so that a cache inside a suite adds no tests
	source := filepath.Join(options.SourceDir, name+".cpp")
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
		{Key: "%t", Value: substitutions.Word(filepath.Join(options.TempDir, name+".out"))},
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
func execute(ctx context.Context, options ProbeOptions, cmd proc.Command) (status int, output string, err error) {
	log, err := os.CreateTemp(options.TempDir, "probe-*.log")
	if err != nil {
		return 0, "", err
	}
	defer func() { err = errors.Join(err, log.Close(), os.Remove(log.Name())) }()
	cmd.Stdout, cmd.Stderr = log, log
	tree := proc.NewTree()
	defer tree.Close()
	if options.intercept != nil {
		status, _, err = options.intercept(ctx, cmd, tree.Run)
	} else {
		status, err = tree.Run(ctx, cmd)
	}
	var text strings.Builder
	_, readErr := io.Copy(&text, io.NewSectionReader(log, 0, maxProbeOutput))
	return status, text.String(), errors.Join(err, readErr)
}
