package sycl

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
)

const (
	cudaVersionPrefix = "cuda-ge-"
	oldestCUDAVersion = 11 // the first that has a feature
)

// addCUDA sets CUDA_PATH if the run has the NVIDIA target. Unless the run only builds, it also adds the features of
// the toolkit's version, which describe the machine that runs the tests.
func (b *builder) addCUDA() error {
	m := b.machine
	if !slices.Contains(m.Targets, "nvidia") {
		return nil
	}
	root := findCUDA(m.Env)
	if root == "" {
		return b.reportMissingCUDA()
	}
	m.Env.Set("CUDA_PATH", root)
	if m.Mode == BuildOnly {
		return nil
	}
	major, err := cudaMajorVersion(filepath.Join(root, "version.json"))
	if err != nil {
		b.in.Log.Warnf("no cuda-ge-* features: %v", err)
	}
	for version := oldestCUDAVersion; version <= major; version++ {
		m.Features.Add(cudaVersionPrefix + strconv.Itoa(version))
	}
	return nil
}

// reportMissingCUDA returns an error if the run may have to compile for a CUDA device.
func (b *builder) reportMissingCUDA() error {
	const problem = "a CUDA device is selected, but there is no CUDA toolkit in the usual place; set CUDA_PATH"
	switch m := b.machine; {
	case !usesBackend(m.Devices, "cuda"):
		return nil
	case m.HasCompiler():
		return errors.New(problem)
	}
	b.in.Log.Warnf("no cuda-ge-* features: %s", problem)
	return nil
}

// findCUDA returns the root of the CUDA toolkit, or "".
func findCUDA(env environ.Map) string {
	for _, given := range []string{env["CUDA_PATH"], os.Getenv("CUDA_PATH")} {
		if given != "" {
			return given
		}
	}
	candidates := append(versionedFolders("/usr/local", "cuda-"), "/usr/local/cuda")
	if onWindows {
		candidates = versionedFolders(`C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA`, "v")
	}
	if len(candidates) > 0 && exists(candidates[0]) {
		return candidates[0]
	}
	return ""
}

func cudaMajorVersion(path string) (int, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var file struct{ CUDA struct{ Version string } }
	if err := json.Unmarshal(data, &file); err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	first, _, _ := strings.Cut(file.CUDA.Version, ".")
	major, err := strconv.ParseUint(first, 10, 8)
	if err != nil {
		return 0, fmt.Errorf("%s: cuda.version is %q", path, file.CUDA.Version)
	}
	return int(major), nil
}
