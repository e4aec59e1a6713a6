package devices

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
)

// summaryLine matches "[opencl:gpu][opencl:1] ...", the same without its
// second tag, which a filter hides, and the old "[opencl:gpu:1] ...".
var summaryLine = regexp.MustCompile(`^\[(\w+):(\w+)(?::(\d{1,6}))?\](?:\[\w+:(\d{1,6})\])? `)

// Parse reads what `sycl-ls --verbose` printed, in the current format or the old one.
// A listing of no devices is not an error.
func Parse(listing string) ([]Device, error) {
	text, err := io.ReadAll(files.DecodeText(strings.NewReader(listing)))
	if err != nil {
		return nil, err
	}
	listing = string(text)
	var p listingParser
	for line := range strings.Lines(files.UnixLineEnds(listing)) {
		p.read(strings.TrimSpace(line))
	}
	switch {
	case !p.verbose && len(p.devices) > 0:
		return nil, errors.New(`the listing has no "Platforms:" section; it must come from sycl-ls --verbose`)
	case !p.verbose:
		return nil, fmt.Errorf("this is not a listing of devices: %.200q", strings.TrimSpace(listing))
	case p.described != len(p.devices):
		return nil, fmt.Errorf("the listing names %d devices but describes %d; it may be cut short",
			len(p.devices), p.described)
	}
	identify(p.devices)
	return p.devices, nil
}

// A listingParser pairs the summary lines with the blocks that follow, which come in the same order.
type listingParser struct {
	devices    []Device
	perBackend map[string]int
	verbose    bool // past the summary
	described  int  // blocks begun

	platform, platformVendor string
	current                  *Device // nil in a platform's heading
}

func (p *listingParser) read(line string) {
	key, value, _ := strings.Cut(strings.TrimPrefix(line, "info::device::"), ":")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	switch {
	case key == "Platforms":
		p.verbose = true
	case !p.verbose:
		p.readSummary(line)
	case strings.HasPrefix(key, "Platform [#"):
		p.current = nil
	case key == "Type": // a filter hides the "Device [#n]" line before it
		p.current = &Device{}
		if p.described < len(p.devices) {
			p.current = &p.devices[p.described]
		}
		p.described++
		p.current.Platform = p.platform
		p.current.PlatformVendor = p.platformVendor
	case p.current != nil:
		p.current.set(key, value)
	case key == "Name":
		p.platform = value
	case key == "Vendor":
		p.platformVendor = value
	}
}

func (p *listingParser) readSummary(line string) {
	m := summaryLine.FindStringSubmatch(line)
	if m == nil {
		return
	}
	d := Device{Backend: strings.TrimPrefix(m[1], "ext_oneapi_"), Type: m[2]}
	if d.Type == "acc" {
		d.Type = "fpga"
	}
	if p.perBackend == nil {
		p.perBackend = map[string]int{}
	}
	d.Index = p.perBackend[d.Backend]
	if index, err := strconv.Atoi(m[3] + m[4]); err == nil {
		d.Index = index
	}
	p.perBackend[d.Backend]++
	p.devices = append(p.devices, d)
}

func (d *Device) set(key, value string) {
	switch key {
	case "Name":
		d.Name = value
	case "Vendor":
		d.Vendor = value
	case "Version":
		d.Version = value
	case "Driver":
		d.Driver = value
	case "UUID":
		d.UUID = value
	case "DeviceID":
		d.DeviceID = value
	case "Architecture":
		if value != "unknown" {
			d.Architecture = value
		}
	case "Aspects":
		d.Aspects = append([]string{}, strings.Fields(value)...)
	case "sub_group_sizes":
		d.SubGroupSizes = []int{}
		for field := range strings.FieldsSeq(value) {
			if size, err := strconv.Atoi(field); err == nil {
				d.SubGroupSizes = append(d.SubGroupSizes, size)
			}
		}
	}
}
