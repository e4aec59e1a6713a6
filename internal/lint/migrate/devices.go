package migrate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
)

var deviceOption = regexp.MustCompile(
	`(^|[\s"'])(-device\s+(?:[^\s"']+|'[^\s"']+'|\\?"[^\s"']+")|` + targetflags.RunDevices + `)`)

// cutDevice takes -device out of a value. The rest is as it was written, or "" if there is none.
func cutDevice(p targetflags.ToolOption) (list, rest string, err error) {
	raw := p.Value.Raw
	if raw == targetflags.RunDevices {
		return "*", "", nil
	}
	arguments, err := words.Split(p.Value.Text)
	at := slices.Index(arguments, "-device")
	matches := deviceOption.FindAllStringSubmatchIndex(raw, -1)
	if err != nil || at < 0 || at+1 == len(arguments) || len(matches) != 1 {
		return "", "", fmt.Errorf("the argument %q does not hold exactly one -device with its list", p.Value.Text)
	}
	if len(arguments) == 2 {
		return arguments[at+1], "", nil
	}
	before, after := raw[:matches[0][4]], raw[matches[0][5]:]
	if at == 0 {
		return arguments[at+1], before + strings.TrimLeft(after, " \t"), nil
	}
	return arguments[at+1], strings.TrimRight(before, " \t") + after, nil
}

// targetsFor returns the -fsycl-targets entries for ocloc's list of devices.
// A family becomes its members, because older compilers lack names such as intel_gpu_dg2.
func targetsFor(list string, catalog *devices.Catalog) (targets []string, err error) {
	if list == "*" {
		return []string{targetflags.RunTargets}, nil
	}
	for device := range strings.SplitSeq(list, ",") {
		target := targetflags.TargetOf(device)
		if members := catalog.Groups[target]; members != nil {
			targets = append(targets, members...)
		} else if _, known := catalog.Aliases[catalog.Canonical(target)]; known {
			targets = append(targets, target)
		} else if strings.Contains(device, "%") {
			return nil, errors.New("its device comes from a substitution")
		} else {
			return nil, fmt.Errorf("no intel_gpu_* target stands for -device %s", device)
		}
	}
	return catalog.Distinct(targets), nil
}
