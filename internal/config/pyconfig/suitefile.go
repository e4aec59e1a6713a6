package pyconfig

import (
	"context"
	"fmt"
	"time"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config"
)

// A SuiteRequest asks for one evaluation of the lit.cfg.py of intel/llvm's suite.
type SuiteRequest struct {
	Path string
	// Seed is the config object that the file starts from. Its Base, the site file's object, is copied.
	Seed  Seed
	Setup SuiteSetup
	// Keep says that the outcome will be used. Otherwise the evaluation leaves no trace in Python.
	Keep bool
	// Programs answers the file's calls of the compiler and of sycl-ls.
	Programs func(context.Context, Call) (Answer, error)
	// Timeout limits the time that the file spends between two such calls.
	Timeout time.Duration
}

// A SuiteSetup holds what is changed around the file while it is evaluated.
type SuiteSetup struct {
	Params          map[string]any    `json:"params"` // nil hides a parameter
	HostEnvironment map[string]string `json:"host_environment"`
	// FlagFeatures are those that parameters have switched on. E2EExpr.py must not refuse them.
	FlagFeatures []string  `json:"flag_features"`
	Toolchain    Toolchain `json:"toolchain"`
	// KeepTimeout undoes the file's change of lit_config.maxIndividualTestTime.
	KeepTimeout bool `json:"keep_timeout"`
}

// A Toolchain tells Python which programs to hand over, and where to look for tools.
type Toolchain struct {
	Compiler string   `json:"compiler"`
	SYCLLs   string   `json:"sycl_ls"` // the parameter sycl-ls, which may be a command with arguments
	ToolDirs []string `json:"tool_dirs"`
	// UnsafePaths are the folders that a shell would split, the longest first.
	UnsafePaths []string `json:"unsafe_paths"`
}

// A Call is a program that the file wants to run. One of its fields is set.
type Call struct {
	Compile *CompileCall `json:"compile"`
	List    *ListCall    `json:"list"`
}

// A CompileCall is a call of the compiler.
type CompileCall struct {
	Args  []string    `json:"args"`
	Dir   string      `json:"dir"`
	Env   environ.Map `json:"env"`
	Stdin []byte      `json:"stdin"`
}

// A ListCall is a call of sycl-ls.
type ListCall struct {
	Env     environ.Map `json:"env"`
	Verbose bool        `json:"verbose"`
}

// An Answer is the result of a [Call].
type Answer struct {
	Status int    `json:"status"`
	Stdout []byte `json:"stdout"`
	Stderr []byte `json:"stderr"`
	// Unanswered makes Python run sycl-ls itself.
	Unanswered bool `json:"unanswered"`
}

// SuiteFacts are what the file and E2EExpr.py define beyond a config.Dir.
type SuiteFacts struct {
	// BuildFeatures is nil if E2EExpr.py has no list. A final * stands for any ending.
	BuildFeatures []string `json:"build_features"`
	// DecidedFeatures are those that the file has removed, and the names of the tools that it has looked for.
	DecidedFeatures []string          `json:"decided_features"`
	BackendToTarget map[string]string `json:"backend_to_target"`
	TargetToTriple  map[string]string `json:"target_to_triple"`
	Probes          []SuiteProbe      `json:"probes"`
	// Environment is config.environment as far as the file got, also if it failed.
	Environment environ.Map `json:"environment"`
}

// A SuiteProbe is a compile, and the feature that the file seems to derive from it.
type SuiteProbe struct {
	Feature string   `json:"feature"`
	Command []string `json:"command"`
	Answer  Answer   `json:"answer"`
}

// A SuiteResult is the outcome of a [SuiteRequest]. Nothing of it has been logged.
type SuiteResult struct {
	Handle   Handle
	Dir      *config.Dir
	Values   map[string]string
	Facts    SuiteFacts
	Failure  *Error // if set, only Facts.Environment, Messages and Printed are
	Messages []Message
	Printed  string
}

// EvaluateSuite evaluates the file once. An error means that Python or one of the programs did not work.
func (e *Evaluator) EvaluateSuite(ctx context.Context, request SuiteRequest) (*SuiteResult, error) {
	fields := request.Seed.fields("suite_file")
	fields["path"] = request.Path
	fields["setup"] = request.Setup
	fields["keep"] = request.Keep
	if err := e.start(ctx, request.Path); err != nil {
		return nil, err
	}
	r, err := e.exchangeWithin(request.Timeout, request.Path, fields)
	for err == nil && r.Call != nil {
		answer, callErr := request.Programs(ctx, *r.Call)
		if callErr != nil {
			e.child.abort()
			e.child = nil
			return nil, callErr
		}
		r, err = e.exchangeWithin(request.Timeout, request.Path, answer)
	}
	if err != nil {
		return nil, err
	}
	if request.Keep && r.Failure == nil {
		e.Shared = r.Shared
	}
	return &SuiteResult{r.Handle, r.Dir, r.Values, r.Suite, r.Failure, r.Messages, r.Printed}, nil
}

func (e *Evaluator) exchangeWithin(timeout time.Duration, path string, request any) (reply, error) {
	hasExpired, stop := e.child.killAfter(timeout)
	defer stop()
	r, err := e.exchange(path, request)
	if hasExpired() {
		err = fmt.Errorf("%s made no progress for %v, and may be waiting for a program that hangs; "+
			"raise --probe-timeout, or give --builtin-profile to do without the file", path, timeout)
	}
	return r, err
}

// Show logs the messages of an evaluation, and forwards what it printed.
func (e *Evaluator) Show(ctx context.Context, printed string, messages []Message) {
	e.forward(ctx, printed)
	for _, message := range messages {
		e.Log.Report(message.Level, message.Origin, message.Text)
	}
}
