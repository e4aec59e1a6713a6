package suite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/e2elit/e2elit/internal/base/diag"
)

// Locate returns the folder of a suite, for a command line that names a test but no path. That is the suite
// around the working directory, or else the one suite nearby below it that has a file at inSuite.
func Locate(inSuite string, options Options) (string, error) {
	options.ConfigPrefix = cmp.Or(options.ConfigPrefix, "lit")
	f := &finder{options: options}
	dir, err := os.Getwd()
	for ; err == nil && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if f.rootFile(dir) != "" {
			return dir, nil
		}
	}
	var found []string
	for _, pattern := range []string{"*", "*/*", "*/*/*"} {
		dirs, _ := filepath.Glob(pattern) // the patterns are valid
		for _, dir := range dirs {
			if _, err := os.Stat(under(dir, inSuite)); err == nil && f.rootFile(dir) != "" {
				found = append(found, dir)
			}
		}
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return "", fmt.Errorf("%s is in the suites %s; give the path of one too", inSuite, diag.ListSome(found))
		}
	}
	return "", errors.New("there is no suite here that has " + inSuite + "; give the suite's path too")
}
