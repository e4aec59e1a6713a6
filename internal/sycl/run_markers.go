package sycl

import (
	"slices"
	"strings"
)

// The markers that make a line a run line.
const (
	RunMarker        = "%{run}"
	UnfilteredMarker = "%{run-unfiltered-devices}"
	AuxMarker        = "%{run-aux}"
)

// IsRunLine tells a run line from a build line by its text as written, even inside a false %if.
func (p *Profile) IsRunLine(text string) bool {
	return slices.ContainsFunc(p.RunMarkers, func(marker string) bool { return strings.Contains(text, marker) })
}
