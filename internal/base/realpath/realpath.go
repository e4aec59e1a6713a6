// Package realpath resolves paths that need not exist.
package realpath

import "path/filepath"

// Of makes path absolute and resolves the links in as much of it as exists.
func Of(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Of(parent), filepath.Base(path))
}
