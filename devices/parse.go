package devices

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
)

// Parse reads what `sycl-ls --verbose` printed, in the current format or the old one.
// A listing of no devices is not an error.
func Parse(listing string) ([]Device, error) {
	text, err := io.ReadAll(files.DecodeText(strings.NewReader(listing)))
	if err != nil {
		return nil, err
	}
	list, err := parseVerbose(files.UnixLineEnds(string(text)), false)
	if err != nil {
		return nil, err
	}
	return list, nil
}

// parseVerbose returns every device of the summary, even with an error if only descriptions are missing.
// If sycl-ls failed, the text may end anywhere.
func parseVerbose(text string, failed bool) ([]Device, error) {
	p := readListing(text, failed)
	switch {
	case !p.verbose && len(p.summary) > 0:
		return nil, errors.New(`the listing has no "Platforms:" section; it must come from sycl-ls --verbose`)
	case !p.verbose:
		return nil, fmt.Errorf("this is not a listing of devices: %.200q", strings.TrimSpace(text))
	case len(p.entries) > len(p.summary):
		return nil, fmt.Errorf("the listing names %d devices but describes %d", len(p.summary), len(p.entries))
	case len(p.entries) < len(p.summary):
		return p.devices(), fmt.Errorf("the listing names %d devices but describes %d; it may be cut short",
			len(p.summary), len(p.entries))
	}
	return p.devices(), nil
}

// A listingParser collects the summary, which has a line for each device, and the entries that follow it.
type listingParser struct {
	summary []Device
	entries []*entry
	verbose bool // past the summary

	indented                 bool // the entries are, so a line that is not comes from a driver
	platform, platformVendor string
	number                   string // from the "Device [#n]" line before an entry, which a filter hides
	current                  *entry // nil between entries
	platformText             string // the current platform's own lines
}

// An entry is the description of one device.
type entry struct {
	device          Device
	number          string
	hasArchitecture bool
	damaged         bool
	text            strings.Builder
}

func readListing(text string, failed bool) *listingParser {
	if failed {
		text = text[:strings.LastIndex(text, "\n")+1]
	}
	p := &listingParser{}
	for line := range strings.Lines(text) {
		p.read(line)
	}
	// The architecture comes last, but old versions print none.
	printsArchitectures := slices.ContainsFunc(p.entries, func(e *entry) bool { return e.hasArchitecture })
	if last := p.current; last != nil && !last.hasArchitecture && (failed || printsArchitectures) {
		last.damaged = true
	}
	return p
}

func (p *listingParser) read(line string) {
	indented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
	asPrinted := strings.TrimRight(line, "\r\n") + "\n"
	line = strings.TrimSpace(line)
	key, value, _ := strings.Cut(strings.TrimPrefix(line, "info::device::"), ":")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	switch {
	case key == "Platforms":
		p.verbose = true
	case !p.verbose:
		p.readSummary(line)
	case strings.HasPrefix(key, "Platform [#"), key == "default_selector()":
		p.current = nil
		p.platformText = ""
	case p.indented && !indented:
	case strings.HasPrefix(key, "Device [#"):
		p.current = nil
		p.number = strings.Trim(strings.TrimPrefix(key, "Device "), "[#]")
	case key == "Type":
		p.current = &entry{device: Device{Platform: p.platform, PlatformVendor: p.platformVendor}, number: p.number}
		p.current.device.printed.platform = p.platformText
		p.current.text.WriteString(asPrinted)
		p.entries = append(p.entries, p.current)
		p.number = ""
	case p.current != nil:
		p.current.set(key, value)
		p.current.text.WriteString(asPrinted)
	case key == "Name":
		p.platform = value
		p.indented = indented
		p.addPlatformLine(asPrinted)
	case key == "Vendor":
		p.platformVendor = value
		p.addPlatformLine(asPrinted)
	case key == "Version":
		p.addPlatformLine(asPrinted)
	}
}

func (p *listingParser) addPlatformLine(line string) {
	const limit = 4 << 10 // so that rubbish cannot make the copying slow
	if len(p.platformText) < limit {
		p.platformText += line
	}
}

// summaryTags matches "[opencl:gpu][opencl:1] ", the same without its second tag, which a filter hides,
// and the old "[opencl:gpu:1] ". A driver's message without a line end may come before them.
var summaryTags = regexp.MustCompile(
	`^.*?\[(\w+):(cpu|gpu|acc|fpga|host|custom|unknown)(?::(\d{1,6}))?\](?:\[\w+:(\d{1,6})\])? `)

// summaryText matches the rest of that line: "platform, name version [driver]".
// OpenCL's versions have several words, and those of the other backends have one.
var summaryText = regexp.MustCompile(`^(.*?), (.*?) (OpenCL \d.*|\S*) \[([^[]*)\]$`)

func (p *listingParser) readSummary(line string) {
	tags := summaryTags.FindStringSubmatch(line)
	if tags == nil {
		return
	}
	d := Device{Backend: strings.TrimPrefix(tags[1], "ext_oneapi_"), Type: tags[2], Name: line[len(tags[0]):]}
	d.printed.summary = d.Name
	if d.Type == "acc" {
		d.Type = "fpga"
	}
	if parts := summaryText.FindStringSubmatch(d.Name); parts != nil {
		d.Platform = parts[1]
		d.Name = strings.TrimSpace(parts[2])
		d.Version = strings.TrimSpace(parts[3])
		d.Driver = parts[4]
	} else if !strings.HasPrefix(line, "["+tags[1]) { // a message that only mentions a device
		return
	}
	if index, err := strconv.Atoi(tags[3] + tags[4]); err == nil {
		d.Index = index
	} else {
		for _, earlier := range p.summary {
			if earlier.Backend == d.Backend {
				d.Index++
			}
		}
	}
	p.summary = append(p.summary, d)
}

// devices pairs the summary with the entries, which come in the same order.
// If some are missing, each belongs to the next device that it fits.
func (p *listingParser) devices() []Device {
	list := slices.Clone(p.summary)
	entries := p.entries
	for i, named := range list {
		if len(entries) == 0 || len(p.entries) < len(list) && !entries[0].fits(named) {
			continue
		}
		list[i] = entries[0].describe(named)
		entries = entries[1:]
	}
	Identify(list)
	return list
}

func (e *entry) fits(named Device) bool {
	return e.device.Platform == named.Platform && e.device.Name == named.Name &&
		(e.number == "" || e.number == strconv.Itoa(named.Index))
}

// describe returns a device of the summary with what the entry says of it.
func (e *entry) describe(named Device) Device {
	d := e.device
	d.Backend = named.Backend
	d.Type = named.Type
	d.Index = named.Index
	d.Name = cmp.Or(d.Name, named.Name)
	d.printed.summary = named.printed.summary
	d.printed.entry = e.text.String()
	if e.damaged {
		d.Aspects = nil
		d.SubGroupSizes = nil
	}
	return d
}

// plainWords does not match a value into which a driver has printed a message.
var plainWords = regexp.MustCompile(`^[\w\s-]+$`)

func (e *entry) set(key, value string) {
	d := &e.device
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
		e.hasArchitecture = true
		if !plainWords.MatchString(value) {
			e.damaged = true
		} else if value != "unknown" {
			d.Architecture = value
		}
	case "Aspects":
		d.Aspects = strings.Fields(value)
		e.damaged = e.damaged || !plainWords.MatchString(value)
	case "sub_group_sizes":
		d.SubGroupSizes = []int{}
		for field := range strings.FieldsSeq(value) {
			size, err := strconv.Atoi(field)
			d.SubGroupSizes = append(d.SubGroupSizes, size)
			e.damaged = e.damaged || err != nil
		}
	}
}
