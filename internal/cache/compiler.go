package cache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/proc"
)

// drivers are the names of the clang drivers that take GCC-style options.
var drivers = []string{"clang", "clang++", "icx", "icx-cc", "icpx", "dpcpp", "dpclang", "dpclang++"}

// uncacheableVariables make a tool load code, take options or write files that no command line shows.
var uncacheableVariables = []string{
	"LD_PRELOAD", "LD_AUDIT", "LD_DEBUG", "LD_RUN_PATH", "LLD_REPRODUCE", "COMPILER_PATH", "GCC_EXEC_PREFIX",
	"CCC_OVERRIDE_OPTIONS", "__INTEL_PRE_CFLAGS", "__INTEL_POST_CFLAGS", "INTEL_ALTROOT", "GCCROOT", "GXX_ROOT",
	"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "CC_LOG_DIAGNOSTICS", "CC_PRINT_OPTIONS", "CC_PRINT_PROC_STAT",
	"CC_PRINT_INTERNAL_STAT", "CC_PRINT_HEADERS", "CC_PRINT_HEADERS_FORMAT", "CC_PRINT_HEADERS_FILTERING",
	"DUMP_KNOBS_TO_FILE", // read by ptxas
}

func isDriverName(name string) bool {
	unversioned := strings.TrimRight(strings.TrimSuffix(name, ".exe"), "-.0123456789")
	return slices.Contains(drivers, unversioned)
}

// isCompiler reports whether a command calls one of Options.Compilers, or another driver in the same folder.
// It reads the disk only for programs with a compiler's name.
func (c *Cache) isCompiler(cmd proc.Command) bool {
	name := filepath.Base(cmd.Path)
	return slices.ContainsFunc(c.options.Compilers, func(compiler string) bool {
		if cmd.Path == compiler || name == compiler {
			return true
		}
		related := name == filepath.Base(compiler) || isDriverName(name)
		return related && files.AreSame(filepath.Dir(compiler), filepath.Dir(facts.Join(cmd.Dir, cmd.Path)))
	})
}

// wrappedDriver returns the name of the driver that a program starts, if it is intel/llvm's dpllvm or a copy of it.
// Called as dpclang++, that executes the clang++ in the folder where it really is. Otherwise the result is "".
func wrappedDriver(path string) string {
	name := filepath.Base(path)
	target := filepath.Base(files.RealPath(path))
	if !strings.HasPrefix(name, "dpclang") || target != "dpllvm" && !strings.HasPrefix(target, "dpclang") {
		return ""
	}
	return strings.TrimPrefix(strings.TrimSuffix(name, filepath.Ext(name)), "dp")
}

// checkCompiler decides, without running it, whether a program is a clang driver in its installation, or starts one.
func checkCompiler(path string) error {
	if files.IsScript(path) {
		return refusal.New("the compiler is a script", path)
	}
	if driver := wrappedDriver(path); driver != "" {
		return checkCompiler(filepath.Join(filepath.Dir(files.RealPath(path)), driver))
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil && isDriverName(filepath.Base(target)) && isDriverName(filepath.Base(path)) {
		for _, resources := range []string{"../lib/clang", "../lib64/clang", "../../lib/clang"} {
			if _, err := os.Stat(filepath.Join(filepath.Dir(target), resources)); err == nil {
				return nil
			}
		}
	}
	return refusal.New("the compiler is not an installed clang or icpx", path)
}

func checkEnvironment(cmd proc.Command) error {
	if len(cmd.Limits) > 0 {
		return errors.New("runs under ulimit")
	}
	for _, variable := range cmd.Env {
		name, value, _ := strings.Cut(variable, "=")
		if value != "" && slices.Contains(uncacheableVariables, name) {
			return fmt.Errorf("%s is set", name)
		}
	}
	return nil
}
