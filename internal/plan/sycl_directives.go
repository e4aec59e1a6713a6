package plan

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives"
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

// A driverRule is the lowest version that a test accepts in one format.
type driverRule struct {
	format  devices.DriverFormat
	version string
	// ownDirective is the newer form, which also excludes an Intel device that reports none of the formats asked for.
	ownDirective bool
	from         directives.Directive
}

var driverFormats = []struct {
	format       devices.DriverFormat
	example      string
	keyed, alone *regexp.Regexp // after REQUIRES-INTEL-DRIVER:, and after a directive of its own
}{
	{devices.LinuxDriver, "27501", regexp.MustCompile(`lin: *(\d{5})`), regexp.MustCompile(`^\d{5}$`)},
	{devices.WindowsDriver, "101.4943", regexp.MustCompile(`win: *(\d{3}\.\d{4})`), regexp.MustCompile(`^\d{3}\.\d{4}$`)},
	{devices.CPUDriver, "2026", regexp.MustCompile(`cpu: *(\S+)`), regexp.MustCompile(`^\d[\d._]*$`)},
}

// syclDirectives is what the extra keywords of one test come to.
type syclDirectives struct {
	runIfs  []directives.Directive // as RUN lines
	drivers []driverRule
}

func (d *draft) readSYCLDirectives() (own syclDirectives, err error) {
	for _, directive := range d.File.Extra {
		kind := d.source.Suite.Machine.Profile.Directives[strings.TrimSuffix(directive.Keyword, ":")]
		switch {
		case kind == "ignore":
		case kind == "requires":
			err = d.addRequires(directive)
		case directive.Keyword == RunIfKeyword:
			directive.Text, err = runIfCommand(directive.Text)
			own.runIfs = append(own.runIfs, directive)
		default:
			err = own.addDriverRules(directive, devices.DriverFormat(kind))
		}
		if err != nil {
			return own, &directives.Error{File: d.Test.File, Line: directive.Line, Keyword: directive.Keyword, Err: err}
		}
	}
	return own, nil
}

func (d *draft) addRequires(directive directives.Directive) error {
	for text := range strings.SplitSeq(directive.Text, ",") {
		condition, err := directives.NewCondition(directives.Requires, strings.TrimSpace(text), d.Test.File, directive.Line)
		if err != nil {
			return errors.Unwrap(err)
		}
		d.requires = append(d.requires, condition)
	}
	return nil
}

func runIfCommand(text string) (string, error) {
	line, err := directives.ParseRunIf(text)
	return line.String(), err
}

// addDriverRules reads a directive for one format or, if that is empty, REQUIRES-INTEL-DRIVER.
// The latter ignores a malformed value, as upstream does; lint warns of it.
func (s *syclDirectives) addDriverRules(directive directives.Directive, only devices.DriverFormat) error {
	for _, f := range driverFormats {
		rule := driverRule{format: f.format, ownDirective: only != "", from: directive}
		if only == f.format {
			if rule.version = strings.TrimSpace(directive.Text); !f.alone.MatchString(rule.version) {
				return fmt.Errorf("%q is not a version like %s", rule.version, f.example)
			}
		} else if m := f.keyed.FindStringSubmatch(directive.Text); m != nil && only == "" {
			rule.version = m[1]
		} else {
			continue
		}
		for _, earlier := range s.drivers {
			if earlier.format == rule.format {
				return fmt.Errorf("the %s version is already given on line %d", rule.format, earlier.from.Line)
			}
		}
		s.drivers = append(s.drivers, rule)
	}
	return nil
}

// driverCause returns the rule that a device fails, or nil. Other vendors' devices meet every rule.
func (s *syclDirectives) driverCause(device *sycl.Device, file string) *Cause {
	cause := func(rule driverRule, detail string) *Cause {
		condition := directives.Condition{Text: strings.TrimSpace(rule.from.Text), File: file, Line: rule.from.Line}
		return &Cause{Keyword: rule.from.Keyword, Condition: condition, Detail: detail}
	}
	var inapplicable *Cause
	compared := false
	for _, rule := range s.drivers {
		version, reported := device.Drivers[rule.format]
		switch {
		case reported && devices.CompareVersions(version, rule.version) < 0:
			return cause(rule, "is newer than the driver's "+version)
		case reported:
			compared = true
		case rule.ownDirective && device.Drivers != nil:
			inapplicable = cause(rule, "is in a format that the driver does not report")
		}
	}
	if compared {
		return nil
	}
	return inapplicable
}
