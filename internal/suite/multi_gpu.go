package suite

import (
	"os"

	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/revision"
)

// checksForSeveralGPUs reports whether the code of a Python file names the multi-GPU feature.
// What it does with the name may leave no condition that planning could evaluate.
func checksForSeveralGPUs(file string) bool {
	text, _ := os.ReadFile(file) // Python has just read it
	return revision.HasString(string(text), sycl.MultiGPUFeature)
}
