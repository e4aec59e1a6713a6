package devices

import (
	"fmt"
	"strings"
)

// printedText holds the lines that sycl-ls printed about one device, including those that we do not interpret.
type printedText struct {
	summary  string // its line in the summary, without the tags
	platform string
	entry    string
}

// FormatOptions say which call of sycl-ls [Format] imitates.
type FormatOptions struct {
	Verbose  bool
	Filtered bool // ONEAPI_DEVICE_SELECTOR is set, which hides the devices' numbers
}

// Format returns what sycl-ls would print if it saw only these devices, which must come from a parsed listing.
// It leaves out the closing lines about the default selectors.
func Format(list []Device, options FormatOptions) string {
	var out strings.Builder
	for _, d := range list {
		fmt.Fprintf(&out, "[%s:%s]", d.Backend, d.Type)
		if !options.Filtered {
			fmt.Fprintf(&out, "[%s:%d]", d.Backend, d.Index)
		}
		fmt.Fprintf(&out, " %s\n", d.printed.summary)
	}
	if !options.Verbose {
		return out.String()
	}
	platforms := groupByPlatform(list)
	fmt.Fprintf(&out, "\nPlatforms: %d\n", len(platforms))
	for i, members := range platforms {
		fmt.Fprintf(&out, "Platform [#%d]:\n%s    Devices  : %d\n", i+1, members[0].printed.platform, len(members))
		for _, d := range members {
			if !options.Filtered {
				fmt.Fprintf(&out, "        Device [#%d]:\n", d.Index)
			}
			out.WriteString(d.printed.entry)
		}
	}
	return out.String()
}

// groupByPlatform joins neighbours that have the same platform. It leaves out devices that have no entry.
func groupByPlatform(list []Device) (groups [][]Device) {
	for _, d := range list {
		last := len(groups) - 1
		switch {
		case d.printed.entry == "":
		case last >= 0 && sharePlatform(groups[last][0], d):
			groups[last] = append(groups[last], d)
		default:
			groups = append(groups, []Device{d})
		}
	}
	return groups
}

func sharePlatform(a, b Device) bool {
	return a.Backend == b.Backend && a.printed.platform == b.printed.platform
}
