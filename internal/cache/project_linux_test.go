package cache

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// A project is a folder of sources with a cache of its own. Each command is a run of its own,
// with a new temporary folder, so all that it knows comes from the disk.
type project struct {
	t         testing.TB
	dir       string
	toolchain string
	compiler  string
	options   Options
	env       []string
	exec      proc.Exec

	calls  []proc.Command // of the last command
	counts Counts
}

// toolchainRecords carries digests from test to test, so that the compiler is hashed only once.
var toolchainRecords sync.Map

func newProject(t testing.TB, files ...string) *project {
	t.Helper()
	toolchain := testenv.Toolchain(t)
	p := &project{t: t, dir: t.TempDir(), toolchain: toolchain, compiler: toolchain + "/bin/icpx", exec: execute}
	p.options.Dir = t.TempDir()
	for _, name := range []string{"digests", "binaries", "sources"} {
		path := store.At(p.options.Dir).Record(name)
		if data, ok := toolchainRecords.Load(name); ok {
			p.write(path, data.(string))
		}
		t.Cleanup(func() {
			if data, err := os.ReadFile(path); err == nil && !t.Failed() {
				toolchainRecords.Store(name, string(data))
			}
		})
	}
	p.write(files...)
	return p
}

func execute(ctx context.Context, cmd proc.Command) (int, error) {
	child := exec.CommandContext(ctx, cmd.Path)
	child.Args = cmd.Args
	child.Dir = cmd.Dir
	child.Env = cmd.Env
	if cmd.Stdin != nil {
		child.Stdin = cmd.Stdin
	}
	if cmd.Stdout != nil {
		child.Stdout, child.Stderr = cmd.Stdout, cmd.Stderr
	}
	err := child.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		return exit.ExitCode(), nil
	}
	return 0, cmp.Or(ctx.Err(), err)
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir, name)
}

// write takes names and contents in turn.
func (p *project) write(files ...string) {
	p.t.Helper()
	for file := range slices.Chunk(files, 2) {
		p.must(os.MkdirAll(filepath.Dir(p.path(file[0])), 0o777))
		p.must(os.WriteFile(p.path(file[0]), []byte(file[1]), 0o666))
	}
}

func (p *project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.path(name))
	p.must(err)
	return string(data)
}

// shell runs a script in the project, with the real toolchain in $T.
func (p *project) shell(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.dir
	cmd.Env = append(os.Environ(), "T="+p.toolchain)
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

type compileResult struct {
	status         int
	note           string
	why            string // what follows the note of a miss
	stdout, stderr string
}

// command splits line at spaces; "~" stands for a space, and TMP for the run's temporary folder.
func (p *project) command(line, temporary string) proc.Command {
	args := []string{p.compiler}
	for word := range strings.FieldsSeq(line) {
		args = append(args, strings.NewReplacer("~", " ", "TMP", temporary).Replace(word))
	}
	env := []string{
		"PATH=/usr/bin:/bin", "TMPDIR=" + temporary, "TMP=" + temporary, "LD_LIBRARY_PATH=" + p.toolchain + "/lib",
	}
	env = environ.With(env, p.env...)
	return proc.Command{Path: p.compiler, Args: args, Dir: p.dir, Env: env}
}

func (p *project) open() *Cache {
	p.t.Helper()
	options := p.options
	options.Compilers = []string{p.compiler}
	options.TempDir = p.t.TempDir()
	c, err := Open(options)
	p.must(err)
	return c
}

func (p *project) compile(line string) compileResult {
	p.t.Helper()
	c := p.open()
	result := p.runThrough(c.Intercept, p.command(line, c.options.TempDir))
	p.counts = c.Counts()
	if err := c.Close(); err != nil {
		p.t.Log(err)
	}
	return result
}

func (p *project) runThrough(intercept proc.Interceptor, cmd proc.Command) compileResult {
	p.t.Helper()
	streams := p.t.TempDir()
	var errs [2]error
	cmd.Stdout, errs[0] = os.Create(streams + "/out")
	cmd.Stderr, errs[1] = os.Create(streams + "/err")
	p.must(errors.Join(errs[:]...))
	p.calls = nil
	status, note, err := intercept(p.t.Context(), cmd, func(ctx context.Context, cmd proc.Command) (int, error) {
		p.calls = append(p.calls, cmd)
		return p.exec(ctx, cmd)
	})
	p.must(errors.Join(err, cmd.Stdout.Close(), cmd.Stderr.Close()))
	note = strings.TrimPrefix(note, "compile cache: ")
	var why string
	if rest, isMiss := strings.CutPrefix(note, "miss: "); isMiss {
		note = "miss"
		why = rest
	}
	return compileResult{
		status: status,
		note:   note,
		why:    why,
		stdout: p.read(streams + "/out"),
		stderr: p.read(streams + "/err"),
	}
}

// expect compiles successfully, with a note that starts as given.
func (p *project) expect(note, line string) compileResult {
	p.t.Helper()
	got := p.compile(line)
	if got.status != 0 || !strings.HasPrefix(got.note, note) {
		p.t.Fatalf("%s: status %d, %q; want %q\n%.1000s", line, got.status, got.note, note, got.stderr)
	}
	if got.note == "hit" && len(p.calls) > 0 {
		p.t.Fatalf("%s: a hit ran %v", line, p.calls[0].Args)
	}
	return got
}

// expectMissThenHit compiles twice: a miss, and then a hit.
func (p *project) expectMissThenHit(line string) {
	p.t.Helper()
	p.expect("miss", line)
	p.expect("hit", line)
}

// runProgram runs the program x and returns its exit status.
func (p *project) runProgram() int {
	p.t.Helper()
	env := []string{"LD_LIBRARY_PATH=" + p.dir + "/lib:" + p.toolchain + "/lib"}
	status, err := execute(p.t.Context(), proc.Command{Path: p.path("x"), Args: []string{"x"}, Dir: p.dir, Env: env})
	p.must(err)
	return status
}

func (p *project) expectExit(want int) {
	p.t.Helper()
	if got := p.runProgram(); got != want {
		p.t.Fatalf("the program exits with %d, want %d", got, want)
	}
}

// afterCompile makes an edit right after the next compile, before the cache records the inputs.
func (p *project) afterCompile(edit func()) {
	p.exec = func(ctx context.Context, cmd proc.Command) (int, error) {
		p.exec = execute
		defer edit()
		return execute(ctx, cmd)
	}
}

// useOwnToolchain switches to an installation in the project's folder sdk, made of links to the real one.
// The drivers are copies, because they find the installation from where they really are.
func (p *project) useOwnToolchain() {
	p.t.Helper()
	p.shell(`mkdir -p sdk/bin/compiler sdk/lib
		ln -s "$T"/include "$T"/opt sdk
		ln -s "$T"/lib/* sdk/lib
		ln -s "$T"/bin/compiler/* sdk/bin/compiler
		rm sdk/bin/compiler/clang sdk/bin/compiler/clang++
		cp "$T"/bin/compiler/clang sdk/bin/compiler
		ln -s clang sdk/bin/compiler/clang++
		cp "$T"/bin/icpx sdk/bin
		: > sdk/bin/icpx.cfg`)
	p.compiler = p.path("sdk/bin/icpx")
}

// appendByte replaces a file, or a link to one, by a copy with one more byte. The original is not written.
func (p *project) appendByte(name string) {
	p.t.Helper()
	old, err := os.Open(p.path(name))
	p.must(err)
	p.must(os.Remove(p.path(name)))
	fresh, err := os.OpenFile(p.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o777)
	p.must(err)
	_, err = io.Copy(fresh, io.MultiReader(old, strings.NewReader("\n")))
	p.must(errors.Join(err, old.Close(), fresh.Close()))
}
