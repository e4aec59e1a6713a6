// Package devices asks sycl-ls what a machine has, and turns selectors such as
// "level_zero:gpu" into the devices, features and driver versions that decide where tests run.
package devices

import (
	"fmt"
	"strings"
)

// A Device is one root device as one backend shows it.
type Device struct {
	Backend string `json:"backend"` // "opencl", "level_zero", ...
	Type    string `json:"type"`    // "cpu", "gpu", "fpga" or "unknown"
	Index   int    `json:"index"`   // the N of "backend:N"

	Platform       string `json:"platform"`
	PlatformVendor string `json:"platform_vendor"`
	Name           string `json:"name"`
	Vendor         string `json:"vendor"`
	Version        string `json:"version"`
	Driver         string `json:"driver"`
	UUID           string `json:"uuid,omitempty"`
	DeviceID       string `json:"device_id,omitempty"`    // decimal
	Architecture   string `json:"architecture,omitempty"` // empty if sycl-ls does not know it

	// Aspects and SubGroupSizes are nil if sycl-ls printed no such line, or if the entry is cut short.
	Aspects       []string `json:"aspects"`
	SubGroupSizes []int    `json:"sub_group_sizes"`

	// Physical is the same for one piece of hardware under every backend.
	Physical string `json:"physical"`

	printed printedText
}

// String returns the device's number and name, as in "level_zero:0 (Intel(R) Arc(TM) A750 Graphics)".
func (d Device) String() string { return fmt.Sprintf("%s:%d (%s)", d.Backend, d.Index, d.Name) }

// Described reports whether sycl-ls printed the device's whole entry. If not, its features are unknown.
func (d Device) Described() bool { return d.Aspects != nil && d.SubGroupSizes != nil }

func (d Device) isIntel() bool {
	const intel = "Intel(R) Corporation"
	return strings.HasPrefix(d.Vendor, intel) || strings.HasPrefix(d.PlatformVendor, intel)
}
