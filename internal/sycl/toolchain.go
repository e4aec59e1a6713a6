package sycl

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/substitutions"
)

// compilerNames are tried on PATH. Only one with a sycl-ls beside it is a SYCL compiler.
var compilerNames = []string{"dpclang++", "icpx", "clang++"}

// findCompiler settles dpcpp_compiler, and the values that follow from it.
func (m *Machine) findCompiler(path []string) error {
	compiler := m.Values["dpcpp_compiler"]
	var err error
	if compiler == "" {
		compiler, err = compilerOnPath(slices.Concat(path, filepath.SplitList(os.Getenv("PATH"))))
	} else if compiler, err = exec.LookPath(compiler); err != nil {
		err = m.Values.invalid("dpcpp_compiler", fmt.Sprintf("there is no such compiler (%v)", errors.Unwrap(err)))
	}
	if err == nil {
		compiler, err = filepath.Abs(compiler)
	}
	if err != nil {
		return err
	}
	m.Values["dpcpp_compiler"] = compiler
	m.Values.deriveFrom(filepath.Dir(filepath.Dir(compiler)))
	return nil
}

// findRuntime takes the toolchain's root from sycl-ls, on a machine without a compiler.
func (m *Machine) findRuntime(path []string) bool {
	syclLs, found := program(cmp.Or(m.Values["sycl-ls"], "sycl-ls"), slices.Concat(path, filepath.SplitList(os.Getenv("PATH")))...)
	if given := m.Values["sycl-ls"]; exists(given) {
		syclLs, found = absolute(given), true
	}
	if found {
		m.Values["sycl-ls"] = syclLs
		m.Values.deriveFrom(filepath.Dir(filepath.Dir(syclLs)))
	}
	return found
}

func compilerOnPath(dirs []string) (string, error) {
	var others []string
	for _, dir := range dirs {
		for _, name := range compilerNames {
			compiler, found := program(name, dir)
			if !found {
				continue
			}
			for _, candidate := range []string{compiler, files.RealPath(compiler)} {
				if _, found := program("sycl-ls", filepath.Dir(candidate)); found {
					return keepName(candidate, name), nil
				}
			}
			others = append(others, compiler)
		}
	}
	found := ""
	if len(others) > 0 {
		found = fmt.Sprintf(" (%s has no sycl-ls beside it)", strings.Join(others, ", "))
	}
	return "", fmt.Errorf("no SYCL compiler: looked for %s on PATH%s; give --param dpcpp_compiler=PATH", strings.Join(compilerNames, ", "), found)
}

func program(name string, dirs ...string) (string, bool) {
	list := strings.Join(slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return dir == "" }), string(os.PathListSeparator))
	if list == "" {
		return "", false
	}
	return proc.LookPath(name, list, "")
}

// findTools looks up the profile's tools. One that is missing fails only the tests that use it.
func (m *Machine) findTools(path []string) {
	v := m.Values
	// oneAPI keeps the LLVM tools that match its compiler in bin/compiler; conda-forge has FileCheck in libexec.
	m.toolDirs = slices.Compact([]string{
		filepath.Join(v["dpcpp_bin_dir"], "compiler"), v["dpcpp_bin_dir"], v["llvm_tools_dir"], filepath.Join(v["dpcpp_root_dir"], "libexec", "llvm"),
	})
	dirs := slices.Concat(m.toolDirs, path, filepath.SplitList(os.Getenv("PATH")))
	m.tools = map[string]string{}
	for _, name := range slices.Concat(m.Profile.Tools, m.Profile.FeatureTools, []string{"not"}) {
		if command := v[name]; command != "" && !exists(command) {
			m.tools[name] = command
		} else if command != "" {
			m.tools[name] = substitutions.Word(absolute(command))
		} else if found, ok := program(name, dirs...); ok {
			m.tools[name] = substitutions.Word(found)
		}
	}
}

// MissingTool says how to get one of the profile's tools. It returns "" for other programs.
func (m *Machine) MissingTool(name string) string {
	if !slices.Contains(m.Profile.Tools, name) && !slices.Contains(m.Profile.FeatureTools, name) {
		return ""
	}
	source := "it comes with a full intel/llvm toolchain"
	if name == "FileCheck" {
		source = "it is in Debian's llvm-N-tools and conda-forge's llvmdev"
	}
	return fmt.Sprintf("%s is neither in %s nor on PATH; %s. Give its folder with --path, or --param %s=PATH",
		name, m.Values["dpcpp_bin_dir"], source, name)
}

// newLister returns the way to run sycl-ls as a test program would be run.
func (m *Machine) newLister() (devices.Lister, error) {
	syclLs := m.Values["sycl-ls"]
	if syclLs == "" {
		var found bool
		if syclLs, found = program("sycl-ls", m.toolDirs...); !found {
			return devices.Lister{}, fmt.Errorf("there is no sycl-ls in %s, so %s may not be a SYCL compiler; give --param dpcpp_compiler=PATH or --param sycl-ls=PATH",
				m.Values["dpcpp_bin_dir"], m.Values["dpcpp_compiler"])
		}
	}
	command, err := m.commandWords("sycl-ls", syclLs)
	if err != nil {
		return devices.Lister{}, err
	}
	launcher, err := m.commandWords("run_launcher", m.Values["run_launcher"])
	if err != nil {
		return devices.Lister{}, err
	}
	env := append(m.Env.List(), cudaImageVariable) // it changes the aspects of CUDA devices, and nothing else
	return devices.Lister{Command: append(launcher, command...), Env: env}, nil
}

// commandWords splits a parameter that holds a command, and looks up its program.
func (m *Machine) commandWords(name, command string) ([]string, error) {
	if exists(command) {
		return []string{absolute(command)}, nil
	}
	argv, err := words.Split(filepath.ToSlash(command))
	if err != nil || len(argv) == 0 {
		return nil, wrapInvalid(m.Values, name, err)
	}
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "%e2e_tests_root", m.Values["test_source_root"])
	}
	path, found := proc.LookPath(argv[0], m.Env["PATH"], absolute("."))
	if !found {
		return nil, m.Values.invalid(name, fmt.Sprintf("there is no program %q", argv[0]))
	}
	argv[0] = path
	return argv, nil
}

func wrapInvalid(v Values, name string, err error) error {
	if err == nil {
		return nil
	}
	return v.invalid(name, err.Error())
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// subfolders returns the paths in dir whose names are prefix and a version, the highest version first.
func subfolders(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // unreadable is as good as empty
	for _, entry := range entries {
		if version, ok := strings.CutPrefix(entry.Name(), prefix); ok && version != "" && strings.Trim(version, "0123456789.") == "" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return devices.CompareVersions(b, a) })
	return paths
}

// keepName prefers name to what a link resolved to: clang++ is a link to clang-22, and acts by its name.
func keepName(compiler, name string) string {
	if named, found := program(name, filepath.Dir(compiler)); found {
		return named
	}
	return compiler
}
