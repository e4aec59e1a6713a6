package sycl

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// The cache stores no failure, because what was missing may have been installed since. But a probe that fails only
// in its link would then parse the SYCL headers on every start. So its compile is cached by itself, and on later
// starts the link is tried first with that object.

// compileSource runs a probe's command. Its source, if it has one, lies in SourceDir.
func (p *prober) compileSource(
	ctx context.Context, command []string, source string, env environ.Map,
) (pyconfig.Answer, error) {
	run := func(command []string) (pyconfig.Answer, error) {
		return p.callCompiler(ctx, command, p.options.SourceDir, env)
	}
	compile, link := splitProbe(command, source)
	if p.cache == nil || compile == nil {
		return run(command)
	}
	object := compile[len(compile)-1]
	if exists(object) { // so the link has failed before
		if compiled, err := run(compile); err == nil && compiled.Status == 0 {
			if linked, err := run(link); err != nil || linked.Status != 0 {
				return linked, err
			}
		}
		_ = os.Remove(object) // if it stays, the next start only tries the link again
	}
	answer, err := run(command)
	if err == nil && answer.Status != 0 && bytes.Contains(answer.Stderr, linkFailure) {
		_, _ = run(compile) // it only saves time later
	}
	return answer, err
}

var linkFailure = []byte("linker command failed")

// splitProbe returns the two halves of a command that compiles and links, or nil.
func splitProbe(command []string, source string) (compile, link []string) {
	sourceAt, outputAt := slices.Index(command, source), slices.Index(command, "-o")
	isStage := func(arg string) bool { return slices.Contains([]string{"-c", "-S", "-E", "-fsyntax-only"}, arg) }
	if sourceAt < 0 || outputAt < 0 || outputAt == len(command)-1 || slices.ContainsFunc(command, isStage) {
		return nil, nil
	}
	const quiet = "-Wno-unused-command-line-argument" // each half has the other's options
	withoutOutput := slices.Delete(slices.Clone(command), outputAt, outputAt+2)
	object := filepath.Join(filepath.Dir(source), probeName(config.Probe{Arguments: words.Join(withoutOutput)})+".o")
	compile = append(withoutOutput, quiet, "-c", "-o", object)
	link = append(slices.Replace(slices.Clone(command), sourceAt, sourceAt+1, "-x", "none", object), quiet)
	return compile, link
}
