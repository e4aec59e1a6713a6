package devices

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A DriverFormat is a format of the version numbers of Intel's drivers. The names are
// historical: Level Zero reports the Linux format on Windows too.
type DriverFormat string

// The formats, with what is compared of each.
const (
	LinuxDriver   DriverFormat = "lin" // 30049 of 1.3.30049.6
	WindowsDriver DriverFormat = "win" // 101.4502 of 31.0.101.4502
	CPUDriver     DriverFormat = "cpu" // all of 2024.18.7.0.11_160000
)

var gpuDriverPatterns = map[DriverFormat]*regexp.Regexp{
	LinuxDriver:   regexp.MustCompile(`\d{1,2}\.\d{1,2}\.(\d{5})`),
	WindowsDriver: regexp.MustCompile(`\d{1,2}\.\d{1,2}\.(\d{3}\.\d{4})`),
}

// IntelDrivers returns the lowest driver version of each format among the Intel devices.
// It is nil if no device is Intel's.
func (s Selection) IntelDrivers() map[DriverFormat]string {
	var lowest map[DriverFormat]string
	for _, d := range s.Devices {
		if !d.isIntel() {
			continue
		}
		if lowest == nil {
			lowest = map[DriverFormat]string{}
		}
		for format, version := range d.driverVersions() {
			if older, ok := lowest[format]; !ok || CompareVersions(version, older) < 0 {
				lowest[format] = version
			}
		}
	}
	return lowest
}

func (d Device) driverVersions() map[DriverFormat]string {
	if d.Type == "cpu" {
		return map[DriverFormat]string{CPUDriver: d.Driver}
	}
	versions := map[DriverFormat]string{}
	for format, pattern := range gpuDriverPatterns {
		if m := pattern.FindStringSubmatch(d.Driver); m != nil {
			versions[format] = m[1]
		}
	}
	return versions
}

// CompareVersions orders two versions by their numeric fields, so 2025.9 comes before 2025.20.
func CompareVersions(a, b string) int { return slices.Compare(versionFields(a), versionFields(b)) }

func versionFields(version string) (fields []uint64) {
	for digits := range strings.FieldsFuncSeq(version, func(c rune) bool { return c < '0' || c > '9' }) {
		field, _ := strconv.ParseUint(digits, 10, 64) // an overflow gives the highest value
		fields = append(fields, field)
	}
	return fields
}
