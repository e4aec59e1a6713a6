// Package scaffold writes the first files of a new suite.
package scaffold

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed templates
var templates embed.FS

// Write puts a profile's files into dir and returns their paths. It writes none if one exists.
func Write(dir, profile string) (paths []string, err error) {
	files, err := fs.Sub(templates, "templates/"+profile)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"lit.cfg.py", "lit.cfg", "lit.site.cfg.py", "lit.site.cfg"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, fmt.Errorf("%s is a suite already, and e2elit runs it as it is; "+
				"an e2elit.toml would replace its %s", dir, name)
		}
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists already; nothing was written", path)
		}
		paths = append(paths, path)
	}
	if err := os.CopyFS(dir, files); err != nil {
		return nil, err
	}
	return paths, nil
}
