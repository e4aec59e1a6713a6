package pyconfig

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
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
