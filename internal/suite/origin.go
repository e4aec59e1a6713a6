package suite

import (
	"os"

	"github.com/e2elit/e2elit/internal/config"
)

// The origins that are not files.
const (
	FromProfile = "the built-in profile"
	FromHost    = "the host's environment"
	FromLit     = "lit's defaults"
)

// Origin says what gave a value its state in a folder: the path of a configuration file, or one of the constants.
func (s *Suite) Origin(dir *Dir, kind config.ValueKind, name string) string {
	for ; dir.parent != nil; dir = dir.parent {
		if !dir.SameValue(dir.parent.Dir, kind, name) {
			return dir.file
		}
	}
	value, isSet := dir.Value(kind, name)
	_, isDefault := s.defaults.Value(kind, name)
	isUnchanged := dir.SameValue(s.beforeProfile, kind, name)
	switch {
	case s.File.Defines(kind, name):
		return s.File.Path
	case kind == config.Variable && isSet && value == os.Getenv(name):
		return FromHost
	case isDefault && dir.SameValue(s.defaults, kind, name):
		return FromLit
	case isSet && isUnchanged:
		return dir.file
	case s.Machine == nil && s.File.Path == "":
		return dir.file
	case s.Machine != nil && s.Machine.FileDefines(kind, name):
		return s.Machine.Profile.Revision.ConfigFile
	}
	return FromProfile
}
