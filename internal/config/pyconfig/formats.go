package pyconfig

import (
	"context"

	"github.com/e2elit/e2elit/internal/config"
)

// A Format is the test format of one configuration, ready to be run in Python.
type Format struct {
	Handle Handle `json:"handle"`
	// FindsOwnTests says that its tests may be other than the files with one of the suffixes.
	FindsOwnTests bool `json:"finds_own_tests"`
	// Missing says why it cannot run, and what to do about it. There is no handle then.
	Missing string `json:"missing"`
}

// PrepareFormat loads lit's library for the format of the configuration that a file has made.
func (e *Evaluator) PrepareFormat(
	ctx context.Context, file string, handle, rootHandle Handle, root *config.Dir,
) (Format, error) {
	r, err := e.call(ctx, file, map[string]any{
		"op": "prepare_format", "path": file, "base": handle, "root": rootHandle,
		"suite": map[string]string{"name": root.Name, "source_root": root.SourceRoot, "exec_root": root.ExecRoot},
	})
	e.hasFormats = e.hasFormats || err == nil && r.Format.Missing == ""
	return r.Format, err
}

// A FoundTest is one that a format has made.
type FoundTest struct {
	Handle Handle `json:"handle"`
	Path   string `json:"path"`
	File   string `json:"file"`
	Group  string `json:"group"`
}

// FindTests asks a format for the tests of a folder or a file, which is named by its path in the suite.
func (e *Evaluator) FindTests(ctx context.Context, format Format, path string, isFile bool) ([]FoundTest, error) {
	r, err := e.call(ctx, "the tests of "+path, map[string]any{
		"op": "find_tests", "folder": format.Handle, "path": path, "is_file": isFile,
	})
	return r.Tests, err
}

// A TestRequest asks for one test to be executed.
type TestRequest struct {
	Format Handle `json:"folder"`
	Test   Handle `json:"handle"` // NoHandle for a file that e2elit has found itself
	Path   string `json:"path"`
	Marks  Marks  `json:"marks"`
}

// Marks are what the run adds to a test. All but the first two are attributes of lit's test object.
type Marks struct {
	TimeoutSeconds int      `json:"timeout"`
	Variables      []string `json:"variables"`
	Requires       []string `json:"requires"`
	Unsupported    []string `json:"unsupported"`
	XFails         []string `json:"xfails"`
	XFailNot       bool     `json:"xfail_not"`
	ExcludeXFail   bool     `json:"exclude_xfail"`
}

// A TestResult is lit's result object.
type TestResult struct {
	Name        string   `json:"name"` // of a micro-result or a case
	Path        string   `json:"path"` // of a case
	Code        string   `json:"code"`
	Label       string   `json:"label"`
	Failed      bool     `json:"failed"`
	Log         string   `json:"log"`
	Seconds     *float64 `json:"seconds"`
	Attempts    int      `json:"attempts"`
	MaxAttempts int      `json:"max_attempts"`
	Metrics     []struct {
		Name string
		Text string
		JSON string
	} `json:"metrics"`
	MicroResults    []TestResult `json:"micro_results"`
	Cases           []TestResult `json:"cases"`
	ReplacedByCases bool         `json:"replaced_by_cases"`
}

// An Execution is what came of a [TestRequest].
type Execution struct {
	Result  *TestResult // nil if the worker ended first
	Status  int         // of the worker, in that case
	Printed string      // by the format itself
	Leaks   []string    // the processes that it left running, which have been killed
}
