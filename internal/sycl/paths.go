package sycl

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/proc"
)

// findProgram looks for a program in folders, ignoring empty ones.
func findProgram(name string, dirs ...string) (string, bool) {
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return dir == "" })
	if len(dirs) == 0 {
		return "", false
	}
	return proc.LookPath(name, strings.Join(dirs, string(os.PathListSeparator)), "")
}

// beforePATH returns the folders, followed by those of PATH.
func beforePATH(dirs ...[]string) []string {
	return append(slices.Concat(dirs...), filepath.SplitList(os.Getenv("PATH"))...)
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

func absoluteIn(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// versionedFolders returns the paths in dir whose names are prefix and a version, the highest version first.
func versionedFolders(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // unreadable is as good as empty
	for _, entry := range entries {
		version, hasPrefix := strings.CutPrefix(entry.Name(), prefix)
		if hasPrefix && version != "" && strings.Trim(version, "0123456789.") == "" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return devices.CompareVersions(b, a) })
	return paths
}

// hasFolder tells a path from a bare name, which is looked up on PATH.
func hasFolder(program string) bool { return program != "" && filepath.Base(program) != program }
