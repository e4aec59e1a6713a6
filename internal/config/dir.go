// Package config holds a suite's configuration as plain data, and reads e2elit.toml.
package config

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/substitutions"
)

// A Dir is the configuration of the tests in one directory. It does not change once loaded.
// The JSON form is what Go and Python exchange; the names are lit's.
type Dir struct {
	Name       string `json:"name"`
	SourceRoot string `json:"test_source_root"`
	ExecRoot   string `json:"test_exec_root"`

	FormatSettings FormatSettings `json:"test_format"`

	Suffixes   []string `json:"suffixes"`
	Excludes   []string `json:"excludes"`
	Standalone bool     `json:"standalone_tests"`

	Environment    environ.Map           `json:"environment"`
	Substitutions  []substitutions.Entry `json:"substitutions"`
	RecursionLimit *int                  `json:"recursiveExpansionLimit"`
	Pipefail       bool                  `json:"pipefail"`
	Retries        *int                  `json:"test_retry_attempts"`
	// Timeout is in seconds, and 0 means no limit. It is nil if no file has set it.
	Timeout *int   `json:"maxIndividualTestTime"`
	Group   string `json:"parallelism_group"`
	// GroupByTest says that the parallelism group is a Python function of the test.
	GroupByTest bool `json:"parallelism_group_by_test"`

	Unsupported     bool         `json:"unsupported"`
	Features        features.Set `json:"available_features"`
	LimitToFeatures []string     `json:"limit_to_features"`

	// The rest is for the SYCL format.
	RequiredFeatures    []string                `json:"required_features"`
	UnsupportedFeatures []string                `json:"unsupported_features"`
	XFailFeatures       []string                `json:"xfail_features"`
	RequiredTriples     []string                `json:"required_triples"`
	Devices             []string                `json:"sycl_devices"`
	DeviceFeatures      map[string]features.Set `json:"sycl_dev_features"`
}

// The names by which a configuration selects a test format. The plan package implements the formats.
const (
	NoFormat         = ""
	ShTestFormat     = "shtest"
	ExecutableFormat = "executable"
	SYCLFormat       = "sycl"
	GoogleTestFormat = "googletest"
)

// FormatSettings describe the object in lit's config.test_format.
type FormatSettings struct {
	Name  string `json:"kind"`  // of the nearest base class that e2elit knows
	Class string `json:"class"` // the name of its Python class
	// Custom says that the class has behaviour of its own.
	Custom bool `json:"custom"`
	// PatchedBy is the configuration file, if any, that has replaced a part of lit's library.
	PatchedBy string `json:"patched_by"`
	// FromSuite asks for the SYCL format in the suite's format.py.
	FromSuite bool `json:"-"`

	GoogleTest    GoogleTestSettings    `json:"googletest"`
	External      bool                  `json:"execute_external"`
	Substitutions []substitutions.Entry `json:"extra_substitutions"`
	Preamble      []string              `json:"preamble_commands"`
}

// NeedsPython reports whether the tests cannot be run natively.
func (s FormatSettings) NeedsPython() bool {
	return s.Custom || s.PatchedBy != "" && s.Name == ShTestFormat ||
		s.Name == SYCLFormat && (s.FromSuite || s.PatchedBy != "")
}

// GoogleTestSettings say which files are programs, and how they are started.
type GoogleTestSettings struct {
	Folders  []string `json:"folders"` // below each folder of the suite
	Suffixes []string `json:"suffixes"`
	Prefixes []string `json:"prefixes"`
	RunUnder []string `json:"run_under"`
	Python   string   `json:"python"` // for a program whose name ends in .py
}

// hostVariables reach the tests of every suite, as in lit.
const hostVariables = `HOME TERM LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD SYSTEMROOT SDKROOT
	CLANG CLANG_TOOLCHAIN_PROGRAM_TIMEOUT LLDB LLVM_PROFILE_FILE FILECHECK_OPTS SOURCE_DATE_EPOCH
	GTEST_FILTER DFLTCC SSH_AUTH_SOCK TMPDIR TMP TEMP TEMPDIR
	LLVM_SYMBOLIZER_PATH ASAN_SYMBOLIZER_PATH HWASAN_SYMBOLIZER_PATH LSAN_SYMBOLIZER_PATH
	MSAN_SYMBOLIZER_PATH TSAN_SYMBOLIZER_PATH UBSAN_SYMBOLIZER_PATH
	ASAN_OPTIONS HWASAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS RTSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS
	SANITIZER_IGNORE_CVE_2016_2143 QEMU_LD_PREFIX QEMU_CPU ADB ADB_SERVER_SOCKET ANDROID_SERIAL
	AVRLIT_BOARD AVRLIT_PORT VCINSTALLDIR VCToolsinstallDir VSINSTALLDIR WindowsSdkDir WindowsSDKLibVersion`

// Default returns the configuration that a suite starts from. The directories go in front of PATH.
func Default(path []string, available []string) *Dir {
	dirs := append(slices.Clone(path), os.Getenv("PATH"))
	env := environ.Map{
		"PATH":                      strings.Join(dirs, string(os.PathListSeparator)),
		"LLVM_DISABLE_CRASH_REPORT": "1",
	}
	env.Inherit(strings.Fields(hostVariables)...)
	if runtime.GOOS == "windows" {
		env.Inherit("COMSPEC", "INCLUDE", "LIB", "PATHEXT", "USERPROFILE")
		env.Set("__COMPAT_LAYER", "RunAsInvoker") // or a test named like an installer asks for elevation
	}
	return &Dir{Name: "<unnamed>", Environment: env, Features: features.NewSet(available...), Pipefail: true}
}

// HostFeatures returns the features that describe the host in a natively configured suite.
func HostFeatures() []string {
	names := []string{"system-" + runtime.GOOS}
	if runtime.GOOS != "windows" {
		names = append(names, "symlinks")
	}
	if os.Getuid() != 0 {
		names = append(names, "non-root-user")
	}
	return names
}
