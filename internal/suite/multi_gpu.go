package suite

import (
	"os"
	"regexp"

	"github.com/e2elit/e2elit/internal/sycl"
)

var multiGPUMembershipTest = regexp.MustCompile(`(?m)^[^#\n]*["']` + sycl.MultiGPUFeature + `["']\s+(not\s+)?in\b`)

// checksForSeveralGPUs reports whether a Python file asks a set of features for the multi-GPU one.
// What it does with the answer leaves no condition that planning could evaluate.
func checksForSeveralGPUs(file string) bool {
	text, _ := os.ReadFile(file) // Python has just read it
	return multiGPUMembershipTest.Match(text)
}
