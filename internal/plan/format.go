package plan

import (
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// A format is a kind of test, as lit's config.test_format is. It finds the tests of a folder and plans them.
type format interface {
	suite.Format
	// parser reads the directives of a test. It is nil if the tests are not text files.
	parser() *directives.Parser
	// machine has the devices and targets that tests are planned for. It is nil if the format knows neither.
	machine() *sycl.Machine
	// decide completes a draft that has the test's directives and conditions. An error makes the test UNRESOLVED.
	decide(*draft) error
}

// formats holds the constructor of each format, by the name that a configuration selects it with.
var formats = map[string]func(*config.Dir, *sycl.Machine) (format, error){
	config.NoFormat:         newMissingFormat,
	config.ShTestFormat:     newShTestFormat,
	config.ExecutableFormat: newExecutableFormat,
	config.SYCLFormat:       newSYCLFormat,
	config.GoogleTestFormat: newGoogleTestFormat,
}

// NewFormat returns the format that a folder's configuration selects.
// The machine is nil outside a SYCL suite.
func NewFormat(dir *config.Dir, machine *sycl.Machine) (suite.Format, error) {
	if dir.FormatSettings.NeedsPython() {
		return newPythonFormat(dir, machine)
	}
	return formats[dir.FormatSettings.Name](dir, machine)
}

// formatOf relies on the test having been discovered with [NewFormat].
func formatOf(t *suite.Test) format { return t.Dir.Format.(format) }

// MachineOf returns the machine whose devices or targets a test is planned for. It is nil for a test of one
// of lit's own formats, even in a SYCL suite.
func MachineOf(t *suite.Test) *sycl.Machine { return formatOf(t).machine() }

// HasDirectives reports whether a test is a text file with directives.
func HasDirectives(t *suite.Test) bool { return formatOf(t).parser() != nil }

// Read parses a test's directives. A test that is not a text file has none.
func Read(t *suite.Test) (*directives.File, error) {
	if !HasDirectives(t) {
		return &directives.File{Path: t.Source()}, nil
	}
	return formatOf(t).parser().ParseFile(t.Source())
}
