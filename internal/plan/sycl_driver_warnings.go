package plan

import (
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/sycl"
)

// warnOfUncheckedDrivers warns of the driver conditions that are meant for a device, but cannot be checked on it.
// Those for other vendors, other systems or the other type of device draw no warning.
func (c candidateChooser) warnOfUncheckedDrivers(device *sycl.Device) {
	isDriverLine := func(d directives.Directive) bool { return d.Keyword == DriverKeyword }
	hasConditions := len(c.drivers) > 0 || slices.ContainsFunc(c.draft.plan.File.Extra, isDriverLine)
	if !hasConditions || c.draft.planner.options.NoWarnings || c.drivers.anyUnmet(device.Drivers) {
		return
	}
	for _, unit := range device.Devices {
		driver := newIntelDriver(c.machine, unit)
		if driver == nil {
			continue
		}
		for _, rule := range c.drivers {
			subject := fmt.Sprintf("driver %s %s", device.Name, rule.format)
			reason := driver.whyUnchecked(rule, c.drivers)
			if reason != "" && c.draft.needsWarning(subject) {
				c.draft.warn(subject, rule.file, rule.from.Line, fmt.Sprintf("%s %s cannot be checked on %s: %s",
					rule.from.Keyword, rule.text(), device.Name, reason))
			}
		}
		for _, line := range c.draft.plan.File.Extra {
			if isDriverLine(line) {
				c.warnOfMalformedVersions(line, driver)
			}
		}
	}
}

func (c candidateChooser) warnOfMalformedVersions(line directives.Directive, driver *intelDriver) {
	for _, item := range readDriverItems(line.Text) {
		format := devices.DriverFormat(item.key)
		isFormat := slices.ContainsFunc(versionSyntaxes, func(s versionSyntax) bool { return s.format == format })
		text := DriverKeyword + " " + item.fault
		if item.fault != "" && (!isFormat || driver.isAddressedBy(format)) && c.draft.needsWarning(text) {
			c.draft.warn(text, c.draft.plan.File.Path, line.Line, text)
		}
	}
}

// anyUnmet reports whether one of the versions is lower than its rule asks for.
func (rules driverRules) anyUnmet(versions map[devices.DriverFormat]string) bool {
	return slices.ContainsFunc(rules, func(rule driverRule) bool {
		version, reported := comparableVersion(versions, rule.format)
		return reported && devices.CompareVersions(version, rule.version) < 0
	})
}

// An intelDriver is what sycl-ls shows of the driver of one Intel device.
type intelDriver struct {
	unit      devices.Device
	versions  map[devices.DriverFormat]string
	onWindows bool
	// windowsVersion is what the same GPU reports under any backend. Level Zero itself never reports that format.
	windowsVersion string
}

// newIntelDriver returns nil for another vendor's device.
func newIntelDriver(machine *sycl.Machine, unit devices.Device) *intelDriver {
	driver := &intelDriver{unit: unit, versions: versionsOf(unit), onWindows: machine.Features.Has("windows")}
	if driver.versions == nil {
		return nil
	}
	for _, listed := range machine.Listed {
		version, reported := versionsOf(listed)[devices.WindowsDriver]
		driver.onWindows = driver.onWindows || reported
		if reported && listed.Physical == unit.Physical {
			driver.windowsVersion = version
		}
	}
	return driver
}

func versionsOf(unit devices.Device) map[devices.DriverFormat]string {
	return devices.Selection{Devices: []devices.Device{unit}}.IntelDrivers()
}

// isAddressedBy reports whether a version in that format is meant for this driver.
func (d *intelDriver) isAddressedBy(format devices.DriverFormat) bool {
	switch format {
	case devices.CPUDriver:
		return d.unit.Type == "cpu"
	case devices.WindowsDriver:
		return d.unit.Type == "gpu" && d.onWindows
	default:
		return d.unit.Type == "gpu" && (!d.onWindows || d.unit.Backend != "opencl")
	}
}

// whyUnchecked returns "" if the rule, which is one of the test's rules, is checked or need not be.
func (d *intelDriver) whyUnchecked(rule driverRule, rules driverRules) string {
	_, reported := comparableVersion(d.versions, rule.format)
	if reported || !d.isAddressedBy(rule.format) {
		return ""
	}
	if rule.format == devices.CPUDriver || len(d.versions) == 0 {
		return fmt.Sprintf("its driver's version, %q, is in no known format", d.unit.Driver)
	}
	if rule.format == devices.LinuxDriver { // the driver reports the Windows format
		return ""
	}
	const reason = "it reports its driver in the lin: format on Windows too"
	hasLinuxRule := slices.ContainsFunc(rules, func(r driverRule) bool { return r.format == devices.LinuxDriver })
	switch {
	case rule.ownDirective && !hasLinuxRule: // the device is left out, as that directive promises
		return ""
	case d.windowsVersion != "" && devices.CompareVersions(d.windowsVersion, rule.version) < 0:
		return fmt.Sprintf("%s, but another backend shows the older %s", reason, d.windowsVersion)
	case hasLinuxRule:
		return ""
	}
	return reason + "; add a lin: version"
}
