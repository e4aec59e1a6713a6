package pyconfig

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/substitutions"
)

func newEvaluator(t *testing.T) *Evaluator {
	e := &Evaluator{Log: diag.Discard(), Printed: io.Discard}
	t.Cleanup(e.Close)
	return e
}

func loadRoot(t *testing.T, e *Evaluator, text string) (Loaded, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lit.cfg")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return e.LoadRoot(t.Context(), config.Default(nil, nil), path)
}

func TestAFailingFileIsReportedAndTheNextOneLoads(t *testing.T) {
	testenv.Program(t, "python3")
	e := newEvaluator(t)
	for text, want := range map[string]string{
		"\n1 / 0":                     "lit.cfg:2: ZeroDivisionError",
		"\n\nif":                      "lit.cfg:3: SyntaxError",
		"lit_config.fatal('no SDK')":  "lit.cfg:1: no SDK",
		"sys.exit(3)":                 "lit.cfg:1: SystemExit: 3",
		"input()":                     "lit.cfg:1: EOFError",
		"config.substitutions = [42]": "config.substitutions cannot be [42]",
		"os._exit(7)":                 "lit.cfg: the Python process ended early\nexit status 7",
	} {
		if _, err := loadRoot(t, e, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
		loaded, err := loadRoot(t, e, "print('{not JSON')\nconfig.name = 'next'")
		if err != nil || loaded.Dir.Name != "next" {
			t.Errorf("after %q: got %+v, %v", text, loaded.Dir, err)
		}
	}
}

func TestMissingPythonNamesTheFileAndTheRemedy(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(PythonVariable, "")
	_, err := loadRoot(t, newEvaluator(t), "")
	for _, want := range []string{"lit.cfg needs Python", PythonVariable} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A SYCL suite's root configuration is changed in Go, and then sent back for the local files.
func TestAConfigurationSurvivesTheRoundTrip(t *testing.T) {
	e := newEvaluator(t)
	first, err := loadRoot(t, e, `import re, lit.formats
config.test_format = lit.formats.ShTest(True, [("%x", "y")], ["true"])
config.substitutions = [(re.compile("(a)", re.I), SubstituteCaptures(r"\1")), ("b", r"\1")]
config.maxIndividualTestTime = 0
config.test_retry_attempts = 2
config.recursiveExpansionLimit = 3
config.parallelism_group = "one"
config.limit_to_features = {"gpu"}`)
	if err != nil {
		t.Fatal(err)
	}
	want := []substitutions.Entry{{Key: "(?i)(a)", Value: `\1`, Captures: true}, {Key: "b", Value: `\1`}}
	if !reflect.DeepEqual(first.Dir.Substitutions, want) || first.Dir.Timeout == nil {
		t.Fatalf("Python gives %+v", first.Dir)
	}
	empty := filepath.Join(t.TempDir(), "lit.local.cfg")
	if err := os.WriteFile(empty, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	handle, err := e.Create(t.Context(), Seed{Dir: first.Dir, Base: NoHandle}, empty)
	if err != nil {
		t.Fatal(err)
	}
	second, err := e.LoadLocal(t.Context(), handle, empty)
	if err != nil || !reflect.DeepEqual(second.Dir, first.Dir) {
		t.Errorf("it went as\n%+v\nand came back as\n%+v (%v)", first.Dir, second.Dir, err)
	}
}
