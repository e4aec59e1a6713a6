package plan

import (
	"errors"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// The SYCL suite's own keywords. The profile's table adds more.
const (
	RunIfKeyword  = directives.RunIf
	DriverKeyword = "REQUIRES-INTEL-DRIVER:"
)

// ExtraKeywords returns the keywords that a SYCL suite has beyond lit's.
func ExtraKeywords(machine *sycl.Machine) []string {
	if machine == nil {
		return nil
	}
	keywords := []string{RunIfKeyword, DriverKeyword}
	for name := range machine.Profile.Directives {
		keywords = append(keywords, name+":")
	}
	return keywords
}

// syclDirectives is the meaning of the extra keywords in one test.
type syclDirectives struct {
	requires []directives.Condition // from the keywords that a suite has declared to mean REQUIRES
	runIfs   []directives.Directive // rewritten as RUN lines
	drivers  driverRules
}

// CheckSYCL returns the conditions that a test's extra keywords add to REQUIRES, and the error in
// those keywords that would make it UNRESOLVED on every machine.
func CheckSYCL(t *suite.Test, file *directives.File) (requires []directives.Condition, err error) {
	own, err := readSYCLDirectives(t.Suite.Machine.Profile, file)
	return own.requires, err
}

func readSYCLDirectives(profile *sycl.Profile, file *directives.File) (own syclDirectives, err error) {
	for _, directive := range file.Extra {
		kind := profile.Directives[strings.TrimSuffix(directive.Keyword, ":")]
		switch {
		case kind == "ignore":
		case kind == "requires":
			err = own.addRequires(file.Path, directive)
		case directive.Keyword == RunIfKeyword:
			directive.Text, err = runIfCommand(directive.Text)
			own.runIfs = append(own.runIfs, directive)
		default:
			err = own.drivers.add(file.Path, directive, devices.DriverFormat(kind))
		}
		if err != nil {
			return own, &directives.Error{File: file.Path, Line: directive.Line, Keyword: directive.Keyword, Err: err}
		}
	}
	return own, nil
}

func (s *syclDirectives) addRequires(file string, directive directives.Directive) error {
	for text := range strings.SplitSeq(directive.Text, ",") {
		condition, err := directives.NewCondition(directives.Requires, strings.TrimSpace(text), file, directive.Line)
		if err != nil {
			return errors.Unwrap(err)
		}
		s.requires = append(s.requires, condition)
	}
	return nil
}

func runIfCommand(text string) (string, error) {
	line, err := directives.ParseRunIf(text)
	return line.String(), err
}
