package sycl

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/substitutions"
)

// compilerNames are tried on PATH. Only one with a sycl-ls beside it is a SYCL compiler.
var compilerNames = []string{"dpclang++", "icpx", "clang++"}

// findToolchain finds the compiler and the tools, and sets the environment. It returns the way to run sycl-ls.
func (b *builder) findToolchain(options ProbeOptions) (devices.Lister, error) {
	m := b.machine
	if missing := findCompiler(m.Values, b.in); missing != nil {
		if err := b.continueWithoutCompiler(missing, options.DevicesOnly); err != nil {
			return devices.Lister{}, err
		}
	}
	m.Env = newEnvironment(b.in, m.Values, options.KeepMasks)
	b.tools = findTools(m.Values, append(m.Profile.allTools(), "not"), b.in.Path)
	lister, err := newLister(m.Values, m.Env)
	lister.Timeout = options.Timeout
	return lister, err
}

// findCompiler makes dpcpp_compiler an absolute path, and sets the values that follow from it.
func findCompiler(v Values, in Inputs) error {
	var compiler string
	var err error
	if given := v["dpcpp_compiler"]; given == "" {
		compiler, err = compilerOnPath(beforePATH(in.Path))
		if err != nil {
			return err
		}
	} else {
		compiler, err = exec.LookPath(given)
		if err != nil {
			return v.invalid("dpcpp_compiler", fmt.Sprintf("there is no such compiler (%v)", errors.Unwrap(err)))
		}
	}
	// Abs would clean link/../bin as text, and so could name another compiler than the system finds.
	if dir, name := filepath.Split(compiler); strings.Contains(dir, "..") {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			compiler = filepath.Join(resolved, name)
		}
	}
	compiler, err = filepath.Abs(compiler)
	if err != nil {
		return err
	}
	v["dpcpp_compiler"] = compiler
	deriveFromProgram(v, in, compiler)
	return nil
}

func compilerOnPath(dirs []string) (string, error) {
	var others []string
	for _, dir := range dirs {
		for _, name := range compilerNames {
			compiler, found := findProgram(name, dir)
			if !found {
				continue
			}
			if _, found := findProgram("sycl-ls", dir); found {
				return compiler, nil
			}
			if bin, found := realBinOf(compiler); found {
				return preferName(compiler, bin), nil
			}
			others = append(others, compiler)
		}
	}
	rejected := ""
	if len(others) > 0 {
		rejected = fmt.Sprintf(" (%s has no sycl-ls beside it)", strings.Join(others, ", "))
	}
	return "", fmt.Errorf("no SYCL compiler: looked for %s on PATH%s; give --param dpcpp_compiler=PATH",
		strings.Join(compilerNames, ", "), rejected)
}

// preferName returns the program in bin that has the link's name or, if there is none, the link. Its target would
// not do: clang-22 and dpllvm behave according to the name that they are called by.
func preferName(link, bin string) string {
	if named, found := findProgram(filepath.Base(link), bin); found {
		return named
	}
	return link
}

// toolDirs returns the toolchain's folders of programs. oneAPI keeps the LLVM tools
// that match its compiler in bin/compiler, and conda-forge has FileCheck in libexec.
func toolDirs(v Values) []string {
	return slices.Compact([]string{
		filepath.Join(v["dpcpp_bin_dir"], "compiler"),
		v["dpcpp_bin_dir"],
		v["llvm_tools_dir"],
		filepath.Join(v["dpcpp_root_dir"], "libexec", "llvm"),
	})
}

// findTools returns the command of each tool, by name. One that is missing fails only the tests that use it.
func findTools(v Values, names, path []string) map[string]string {
	dirs := beforePATH(toolDirs(v), path)
	tools := map[string]string{}
	for _, name := range names {
		switch given := v[name]; {
		case given == "":
			if found, ok := findProgram(name, dirs...); ok {
				tools[name] = substitutions.Word(found)
			}
		case exists(given):
			tools[name] = substitutions.Word(absolute(given))
		default: // a command, perhaps with arguments
			tools[name] = given
		}
	}
	return tools
}

// newLister returns the way to run sycl-ls as a test program would be run.
func newLister(v Values, env environ.Map) (devices.Lister, error) {
	syclLs := v["sycl-ls"]
	if syclLs == "" {
		found, ok := findProgram("sycl-ls", toolDirs(v)...)
		if !ok {
			return devices.Lister{}, fmt.Errorf("there is no sycl-ls in %s, so %s may not be a SYCL compiler; "+
				"give --param dpcpp_compiler=PATH or --param sycl-ls=PATH", v["dpcpp_bin_dir"], v["dpcpp_compiler"])
		}
		syclLs = found
	}
	command, err := splitCommand(v, env, "sycl-ls", syclLs)
	if err != nil {
		return devices.Lister{}, err
	}
	launcher, err := splitCommand(v, env, "run_launcher", v["run_launcher"])
	if err != nil {
		return devices.Lister{}, err
	}
	return withEnvironment(devices.Lister{Command: append(launcher, command...)}, env), nil
}

func withEnvironment(lister devices.Lister, env environ.Map) devices.Lister {
	lister.Env = append(env.List(), cudaImageVariable) // it changes the aspects of CUDA devices, and nothing else
	return lister
}

// splitCommand splits the command that a parameter holds, and looks up its program.
func splitCommand(v Values, env environ.Map, parameter, command string) ([]string, error) {
	if exists(command) {
		return []string{absolute(command)}, nil
	}
	argv, err := words.Split(filepath.ToSlash(command))
	if err != nil {
		return nil, v.invalid(parameter, err.Error())
	}
	if len(argv) == 0 {
		return nil, nil
	}
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "%e2e_tests_root", v["test_source_root"])
	}
	path, found := proc.LookPath(argv[0], env["PATH"], absolute("."))
	if !found {
		return nil, v.invalid(parameter, fmt.Sprintf("there is no program %q", argv[0]))
	}
	argv[0] = path
	return argv, nil
}
