package sycl

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The markers that make a line a run line.
const (
	RunMarker        = "%{run}"
	UnfilteredMarker = "%{run-unfiltered-devices}"
	AuxMarker        = "%{run-aux}"
)

// addLegacyRunMarker supports an older revision of upstream's suite, whose format.py has one more marker.
func (p *Profile) addLegacyRunMarker(sourceRoot string) {
	const marker = "%if run-mode"
	format, _ := os.ReadFile(filepath.Join(sourceRoot, "format.py")) // a native suite has none
	if strings.Contains(string(format), marker) {
		p.RunMarkers = append(p.RunMarkers, marker)
	}
}

// IsRunLine tells a run line from a build line by its text as written, even inside a false %if.
func (p *Profile) IsRunLine(text string) bool {
	return slices.ContainsFunc(p.RunMarkers, func(marker string) bool { return strings.Contains(text, marker) })
}
