// Package pyconfig has Python evaluate lit's configuration files, and returns the result as data.
// The Python side, in python/, is a small stand-in for what lit offers to such files.
// Test formats that are written in Python run there too, with the real lit's library.
package pyconfig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
)

// LitVersion is the version of lit that configuration files see.
var LitVersion = [3]int{22, 1, 1}

// Settings become attributes of lit_config.
type Settings struct {
	Program         string            `json:"progname"`
	Params          map[string]string `json:"params,omitempty"`
	Path            []string          `json:"path,omitempty"`
	PassEnv         []string          `json:"pass_env,omitempty"`
	ValgrindArgs    []string          `json:"valgrindUserArgs,omitempty"`
	ValgrindCommand []string          `json:"valgrindArgs,omitempty"`
	ForcedTimeout   *int              `json:"forced_timeout"`
	ConfigPrefix    string            `json:"config_prefix"`
	DiagnosticLevel string            `json:"diagnostic_level"`
	Debug           bool              `json:"debug"`
	Order           string            `json:"order"`
	NoExecute       bool              `json:"noExecute"`
	Valgrind        bool              `json:"useValgrind"`
	ValgrindLeaks   bool              `json:"valgrindLeakCheck"`
	MaxRetries      *int              `json:"maxRetriesPerTest"`
	PerTestCoverage bool              `json:"per_test_coverage"`
	UpdateTests     bool              `json:"update_tests"`
	GTestSharding   bool              `json:"gtest_sharding"`
}

// Shared is what any file can set for the whole run.
type Shared struct {
	Groups          map[string]int `json:"groups"`
	Timeout         *int           `json:"timeout"`
	PerTestCoverage bool           `json:"per_test_coverage"`
	BashPath        string         `json:"bash_path"`
	// ForwardSlashes is the parameter use_normalized_slashes.
	ForwardSlashes bool `json:"forward_slashes"`
}

// A Handle names a config object that lives in Python.
type Handle int

// NoHandle names no object.
const NoHandle Handle = -1

// Set returns an attribute value that Python sees as a set.
func Set(items []string) any { return map[string]any{"__set__": items} }

// Tuple returns an attribute value that Python sees as a tuple.
func Tuple(items ...any) any { return map[string]any{"__tuple__": items} }

// FalseText returns a value that Python sees as a string which counts as false, so that a file's own default applies.
func FalseText(text string) any { return map[string]any{"__false__": text} }

// An Error is a file's exception or its call of lit_config.fatal.
type Error struct {
	Origin string `json:"origin"` // "file:line"
	Text   string `json:"text"`
	// Deliberate says that the file called lit_config.fatal.
	Deliberate bool `json:"deliberate"`
}

func (e *Error) Error() string {
	if e.Origin == "" {
		return e.Text
	}
	return e.Origin + ": " + e.Text
}

// An Evaluator starts Python when it is first needed. It is not safe for concurrent use.
type Evaluator struct {
	Settings Settings
	Log      *diag.Log
	Printed  io.Writer // gets what the files print
	Pool     *Pool     // may be nil

	Shared     Shared
	child      *child
	hasFormats bool // some are to be run in Python
}

// Loaded is the outcome of one file.
type Loaded struct {
	Handle Handle      `json:"handle"`
	Dir    *config.Dir `json:"config"`
	// Values holds the plain attributes that a root file set, lists joined by semicolons.
	Values map[string]string `json:"values"`
}

// A Message is what a file reported through lit_config.
type Message struct {
	Level  diag.Level `json:"level"`
	Origin string     `json:"origin"`
	Text   string     `json:"text"`
}

type reply struct {
	Loaded
	TestGroups []string   `json:"test_groups"`
	Suite      SuiteFacts `json:"suite"`
	Shared     Shared     `json:"shared"`
	Failure    *Error     `json:"failure"`
	Printed    string     `json:"printed"`
	Messages   []Message  `json:"messages"`

	Format     Format      `json:"format"`
	Tests      []FoundTest `json:"tests"`
	Supervisor int         `json:"supervisor"`
	// Call is set if Python has not finished, and waits for an Answer.
	Call *Call `json:"call"`
}

// A Seed is a config object that has not been sent to Python yet.
type Seed struct {
	Dir        *config.Dir
	Attributes map[string]any    // further attributes of the object
	Params     map[string]string // defaults for lit_config.params
	Base       Handle            // the object to update, or NoHandle for a new one
}

// fields returns a request of the given kind that carries the seed.
func (s Seed) fields(op string) map[string]any {
	if s.Attributes == nil {
		s.Attributes = map[string]any{}
	}
	if s.Params == nil {
		s.Params = map[string]string{}
	}
	return map[string]any{"op": op, "data": s.Dir, "attributes": s.Attributes, "params": s.Params, "base": s.Base}
}

// Create makes the config object that the file at path is about to need.
func (e *Evaluator) Create(ctx context.Context, seed Seed, path string) (Handle, error) {
	r, err := e.call(ctx, path, seed.fields("create"))
	return r.Handle, err
}

// LoadRoot evaluates a suite's own file, starting from defaults.
func (e *Evaluator) LoadRoot(ctx context.Context, defaults *config.Dir, path string) (Loaded, error) {
	base, err := e.Create(ctx, Seed{Dir: defaults, Base: NoHandle}, path)
	if err != nil {
		return Loaded{}, err
	}
	r, err := e.call(ctx, path, map[string]any{"op": "load", "base": base, "path": path, "site": true})
	return r.Loaded, err
}

// LoadLocal evaluates a directory's file on a deep copy of its parent's object.
func (e *Evaluator) LoadLocal(ctx context.Context, parent Handle, path string) (Loaded, error) {
	r, err := e.call(ctx, path, map[string]any{"op": "load", "base": parent, "path": path, "site": false})
	return r.Loaded, err
}

// Groups calls a config's parallelism_group function for the tests at paths.
// The root gives the suite's name and roots.
func (e *Evaluator) Groups(ctx context.Context, handle Handle, root *config.Dir, paths []string) ([]string, error) {
	r, err := e.call(ctx, root.SourceRoot, map[string]any{
		"op": "groups", "base": handle, "name": root.Name,
		"source_root": root.SourceRoot, "exec_root": root.ExecRoot, "paths": paths,
	})
	return r.TestGroups, err
}

// ConfigMap reads the parameter config_map, which names the file to load in place of another.
func (e *Evaluator) ConfigMap(ctx context.Context) (map[string]string, error) {
	if e.Settings.Params["config_map"] == "" {
		return nil, nil
	}
	r, err := e.call(ctx, "the parameter config_map", map[string]any{"op": "config_map"})
	return r.Values, err
}

// Close ends the Python process, if there is one, or leaves it to the pool.
func (e *Evaluator) Close() {
	if e.child != nil {
		e.Pool.put(e.child)
		e.child = nil
	}
}

// ErrNoPython is wrapped by the error of a file that needs Python where there is none that starts.
var ErrNoPython = errors.New("needs Python")

// start starts Python, unless it is running. Errors name the subject.
func (e *Evaluator) start(ctx context.Context, subject string) (err error) {
	if e.child != nil {
		return nil
	}
	if e.child, err = e.Pool.get(ctx); err != nil {
		return fmt.Errorf("%s %w, but %w", subject, ErrNoPython, err)
	}
	_, err = e.call(ctx, subject, map[string]any{"op": "start", "settings": e.Settings, "lit_version": LitVersion})
	return err
}

// call sends one request, and shows what the file said. Errors name the subject.
func (e *Evaluator) call(ctx context.Context, subject string, request map[string]any) (reply, error) {
	if err := e.start(ctx, subject); err != nil {
		return reply{}, err
	}
	r, err := e.exchange(subject, request)
	if err != nil {
		return r, err
	}
	e.Show(ctx, r.Printed, r.Messages)
	if r.Failure != nil {
		return r, r.Failure
	}
	e.Shared = r.Shared
	return r, nil
}

func (e *Evaluator) exchange(subject string, request any) (r reply, err error) {
	line, err := e.child.exchange(request)
	if err != nil {
		e.child = nil
	} else {
		err = json.Unmarshal(line, &r)
	}
	if err != nil {
		return r, fmt.Errorf("evaluating %s: %w", subject, err)
	}
	return r, nil
}

// forward writes what a file printed. It returns on cancellation even if the write is blocked.
func (e *Evaluator) forward(ctx context.Context, printed string) {
	if printed == "" {
		return
	}
	written := make(chan struct{})
	go func() {
		defer close(written)
		fmt.Fprint(e.Printed, printed)
	}()
	select {
	case <-written:
	case <-ctx.Done():
	}
}
