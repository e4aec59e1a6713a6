//go:build unix

package github

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/e2elit/e2elit/internal/report"
)

func TestSummaryDoesNotWaitForAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summary")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GITHUB_STEP_SUMMARY", path)
	if err := AppendSummary(&report.Run{}); !errors.Is(err, syscall.ENXIO) {
		t.Errorf("got %v, want the error of a pipe without a reader", err)
	}
}
