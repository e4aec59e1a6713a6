package sycl

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/sycl/revision"
)

// A portableCompile is a call of the compiler by lit.cfg.py that reads no file of the caller's but one source.
// It can be run on a copy of that source among our own probes, and so hits the cache wherever the file wrote it.
type portableCompile struct {
	args     []string
	source   int // the index of the source in args, or 0 if there is none
	text     []byte
	output   string // where the caller expects the output; "" if nowhere
	outputAt int    // the index of the output in args, or 0 if the compiler writes no file
}

var (
	sourceSuffixes = []string{".c", ".cc", ".cpp", ".cxx"}
	relativeFolder = regexp.MustCompile(`^(-I|-L|-isystem|-iquote|-include|@)($|[^/])`)
	localInclude   = regexp.MustCompile(`(include|embed)\s*\(?\s*"`)
)

// newPortableCompile returns nil if the call has to run where it was made.
func newPortableCompile(call pyconfig.CompileCall) *portableCompile {
	c := &portableCompile{args: slices.Clone(call.Args)}
	for i := 1; i < len(c.args); i++ {
		arg := c.args[i]
		path := absoluteIn(call.Dir, arg)
		isSource := arg == "-" || slices.Contains(sourceSuffixes, filepath.Ext(arg)) && exists(path)
		hasAbsoluteValue := i+1 < len(c.args) && filepath.IsAbs(c.args[i+1]) && relativeFolder.FindString(arg) == arg
		isRelativeFolder := relativeFolder.MatchString(arg) && !hasAbsoluteValue
		switch {
		case c.args[i-1] == "-o":
			c.output, c.outputAt = path, i
		case isSource && c.source == 0:
			c.source, c.text = i, call.Stdin
			var err error
			if arg != "-" {
				c.text, err = os.ReadFile(path)
			}
			if err != nil || localInclude.Match(c.text) {
				return nil
			}
		case isSource, isRelativeFolder, !strings.HasPrefix(arg, "-") && files.IsRegular(path):
			return nil
		}
	}
	if c.source > 0 && !c.findOutput(call.Dir) {
		return nil
	}
	return c
}

// findOutput makes the output explicit. It reports false if the compiler would name it after the source.
func (c *portableCompile) findOutput(dir string) bool {
	has := func(options ...string) bool {
		return slices.ContainsFunc(c.args, func(arg string) bool { return slices.Contains(options, arg) })
	}
	switch {
	case c.outputAt > 0 && c.args[c.outputAt] == "-" && has("-c", "-S", "-E"):
		c.output, c.outputAt = "", 0
	case c.outputAt > 0 && (c.args[c.outputAt] == "-" || c.args[c.outputAt] == os.DevNull):
		c.output = ""
	case c.outputAt > 0 || has("-E", "-fsyntax-only", "-###"):
	case has("-c", "-S", "/c"):
		return false
	default:
		c.args = append(c.args, "-o", "")
		c.output, c.outputAt = filepath.Join(dir, "a.out"), len(c.args)-1
	}
	return true
}

// compileForFile runs a compile that lit.cfg.py asks for. A portable one runs once for all of the file's evaluations.
func (p *prober) compileForFile(ctx context.Context, call pyconfig.CompileCall) (answer pyconfig.Answer, err error) {
	switch c := newPortableCompile(call); {
	case p.options.DevicesOnly:
		answer.Status = 1
	case c != nil:
		answer, err = p.compilePortable(ctx, c, call)
	default:
		answer, err = p.compileInPlace(ctx, call)
	}
	if err != nil {
		err = fmt.Errorf("a probe of %s: %s: %w", revision.ConfigName, words.Join(call.Args[1:]), err)
	}
	return answer, err
}

// compileInPlace gives the compiler a file in place of standard input.
func (p *prober) compileInPlace(ctx context.Context, call pyconfig.CompileCall) (pyconfig.Answer, error) {
	command := slices.Clone(call.Args)
	if at := slices.Index(command, "-"); at > 0 && command[at-1] != "-o" {
		command[at] = filepath.Join(p.options.TempDir, "stdin.cpp")
		command = append(command, "-iquote", call.Dir)
		if err := os.WriteFile(command[at], call.Stdin, 0o666); err != nil {
			return pyconfig.Answer{}, err
		}
	}
	return p.callCompiler(ctx, command, call.Dir, call.Env)
}

func (p *prober) compilePortable(
	ctx context.Context, c *portableCompile, call pyconfig.CompileCall,
) (pyconfig.Answer, error) {
	command := slices.Clone(c.args)
	var source, output string
	if c.source > 0 {
		name := filepath.Base(c.args[c.source])
		if name == "-" {
			name = "stdin.cpp"
		}
		source = filepath.Join(p.options.SourceDir, probeName(config.Probe{Source: string(c.text)}), name)
		_ = os.MkdirAll(filepath.Dir(source), 0o777) // writing the source reports a failure
		command[c.source] = source
		if written, err := writeProbeSource(source, string(c.text)); err != nil || !isSourceUsable(source, written) {
			if p.options.SourceDir == p.options.TempDir {
				return pyconfig.Answer{}, cmp.Or(err, fmt.Errorf("%s is nearly full", p.options.TempDir))
			}
			return p.withoutCache().compilePortable(ctx, c, call)
		}
	}
	if c.outputAt > 0 {
		command[c.outputAt] = ""
		output = filepath.Join(p.options.TempDir, probeName(config.Probe{Arguments: words.Join(command)})+".out")
		command[c.outputAt] = output
	}
	key := fmt.Sprint(command, withoutOwnVariables(call.Env).List())
	answer, known := p.answers[key]
	if !known {
		var err error
		if answer, err = p.compileSource(ctx, command, source, call.Env); err != nil {
			return answer, err
		}
		p.answers[key] = answer
	}
	if source != "" {
		answer.Stderr = bytes.ReplaceAll(answer.Stderr, []byte(source), []byte(c.args[c.source]))
	}
	if built, err := os.ReadFile(output); err == nil && answer.Status == 0 && c.output != "" {
		return answer, writeProgram(c.output, built)
	}
	return answer, nil
}

func writeProgram(path string, data []byte) error {
	// A child forked meanwhile would hold the file open for writing, and running it would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	_ = os.Remove(path) // it may be running, or have another mode
	return os.WriteFile(path, data, 0o777)
}
