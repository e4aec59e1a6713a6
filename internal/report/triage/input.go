package triage

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/internal/base/files"
)

// An Input is a report, and the name of the machine that it is from. The name may be empty.
type Input struct{ Machine, Path string }

// ParseInputs reads arguments of the form [MACHINE=]REPORT. What names a file is a path, whatever it contains.
// Anything else may be a glob, whose matches come in order of name.
func ParseInputs(arguments []string) (inputs []Input, err error) {
	for _, argument := range arguments {
		machine, pattern, named := strings.Cut(argument, "=")
		if !named || files.Exists(argument) {
			machine, pattern = "", argument
		}
		paths := []string{pattern}
		if !files.Exists(pattern) {
			paths, _ = doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly()) // a bad pattern matches nothing
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s: there is no such report; a run writes one with -o FILE", pattern)
		}
		for _, path := range paths {
			inputs = append(inputs, Input{machine, path})
		}
	}
	return inputs, nil
}
