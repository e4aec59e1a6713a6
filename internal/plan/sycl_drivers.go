package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/sycl"
)

// A driverRule is the lowest driver version that a test accepts, in one of Intel's version formats.
type driverRule struct {
	format  devices.DriverFormat
	version string
	// ownDirective says that the rule is written in the newer way, with one directive for each format. Such a rule
	// also excludes an Intel device that reports none of the formats asked for.
	ownDirective bool
	from         directives.Directive
	file         string
}

// driverRules are those of one test.
type driverRules []driverRule

// A versionSyntax says how the versions of one format are written.
type versionSyntax struct {
	format  devices.DriverFormat
	example string
	keyed   *regexp.Regexp // after REQUIRES-INTEL-DRIVER:
	alone   *regexp.Regexp // after a directive of its own
}

var versionSyntaxes = []versionSyntax{
	{devices.LinuxDriver, "27501", regexp.MustCompile(`lin: *(\d{5})`), regexp.MustCompile(`^\d{5}$`)},
	{
		devices.WindowsDriver, "101.4943",
		regexp.MustCompile(`win: *(\d{3}\.\d{4})`), regexp.MustCompile(`^\d{3}\.\d{4}$`),
	},
	{devices.CPUDriver, "2026", regexp.MustCompile(`cpu: *(\S+)`), regexp.MustCompile(`^\d[\d._]*$`)},
}

// add reads a directive for one format or, if that is empty, REQUIRES-INTEL-DRIVER.
// The latter ignores a malformed value, as upstream does; runs and lint warn of it.
func (rules *driverRules) add(file string, directive directives.Directive, only devices.DriverFormat) error {
	for _, syntax := range versionSyntaxes {
		rule := driverRule{format: syntax.format, ownDirective: only != "", from: directive, file: file}
		keyed := syntax.keyed.FindStringSubmatch(directive.Text)
		switch {
		case only == syntax.format:
			rule.version = strings.TrimSpace(directive.Text)
			if !syntax.alone.MatchString(rule.version) {
				return fmt.Errorf("%q is not a version like %s", rule.version, syntax.example)
			}
		case only == "" && keyed != nil:
			rule.version = keyed[1]
		default:
			continue
		}
		for _, earlier := range *rules {
			if earlier.format == rule.format {
				return fmt.Errorf("the %s version is already given on line %d", rule.format, earlier.from.Line)
			}
		}
		*rules = append(*rules, rule)
	}
	return nil
}

// text returns the rule as it is written after its keyword.
func (r driverRule) text() string {
	if r.ownDirective {
		return r.version
	}
	return string(r.format) + ": " + r.version
}

func (r driverRule) cause(text, detail string) *Cause {
	condition := directives.Condition{Text: strings.TrimSpace(text), File: r.file, Line: r.from.Line}
	return &Cause{Keyword: r.from.Keyword, Condition: condition, Detail: detail}
}

// comparableVersion returns a driver's version in one format. A CPU's is any text, which may have no number.
func comparableVersion(versions map[devices.DriverFormat]string, format devices.DriverFormat) (string, bool) {
	return versions[format], strings.ContainsAny(versions[format], digits)
}

const digits = "0123456789"

// unmetBy returns the rule that a device fails, or nil. Other vendors' devices meet every rule.
func (rules driverRules) unmetBy(device *sycl.Device) *Cause {
	var inapplicable *Cause
	compared := false
	for _, rule := range rules {
		version, reported := comparableVersion(device.Drivers, rule.format)
		switch {
		case reported && devices.CompareVersions(version, rule.version) < 0:
			return rule.cause(rule.from.Text, "is newer than the driver's "+version)
		case reported:
			compared = true
		case rule.ownDirective && device.Drivers != nil:
			inapplicable = rule.cause(rule.from.Text, "is in a format that the driver does not report")
		}
	}
	if compared {
		return nil
	}
	return inapplicable
}

// checksOf describes each rule for a device that meets them all.
func (rules driverRules) checksOf(device *sycl.Device) (checks []Check) {
	for _, rule := range rules {
		detail := "does not apply to the device's driver"
		if version, reported := comparableVersion(device.Drivers, rule.format); reported {
			detail = "is met by the driver's " + version
		}
		checks = append(checks, Check{Cause: *rule.cause(rule.text(), detail), Truth: features.True})
	}
	return checks
}

var keyAndVersion = regexp.MustCompile(`[A-Za-z]+ *: *[^\s,]*`)

// ReadDriverRule returns the formats that the text of a REQUIRES-INTEL-DRIVER line sets a version for,
// and a message for each piece of it that a run ignores or reads only in part.
func ReadDriverRule(text string) (formats []devices.DriverFormat, faults []string) {
	for _, item := range readDriverItems(text) {
		if item.format != "" {
			formats = append(formats, item.format)
		}
		if item.fault != "" {
			faults = append(faults, item.fault)
		}
	}
	return formats, faults
}

// A driverItem is one piece of a REQUIRES-INTEL-DRIVER line.
type driverItem struct {
	key    string               // as written; it may be no format's
	format devices.DriverFormat // "" if the piece is ignored
	fault  string
}

func readDriverItems(text string) (items []driverItem) {
	for _, piece := range keyAndVersion.FindAllString(text, -1) {
		key, _, _ := strings.Cut(piece, ":")
		format, fault := readDriverItem(piece)
		items = append(items, driverItem{key: key, format: format, fault: fault})
	}
	rest := strings.Trim(keyAndVersion.ReplaceAllString(text, ""), " \t,")
	if len(items) == 0 || strings.ContainsAny(rest, digits) {
		fault := fmt.Sprintf("%q is ignored; write lin:, win: or cpu: and a version", rest)
		items = append(items, driverItem{fault: fault})
	}
	return items
}

func readDriverItem(item string) (format devices.DriverFormat, fault string) {
	key, version, _ := strings.Cut(item, ":")
	at := slices.IndexFunc(versionSyntaxes, func(s versionSyntax) bool { return string(s.format) == key })
	if at < 0 {
		return "", fmt.Sprintf("%q is ignored; the keys are lin:, win: and cpu:", item)
	}
	syntax := versionSyntaxes[at]
	match := syntax.keyed.FindStringSubmatch(item)
	switch {
	case match == nil:
		return "", fmt.Sprintf("%q is ignored; write a version like %s", item, syntax.example)
	case syntax.alone.MatchString(strings.TrimSpace(version)):
		return syntax.format, ""
	case syntax.alone.MatchString(match[1]):
		return syntax.format, fmt.Sprintf("%q is read as %s; write a version like %s", item, match[1], syntax.example)
	}
	return syntax.format, fmt.Sprintf("%q is not a version like %s", item, syntax.example)
}
