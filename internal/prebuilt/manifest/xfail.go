package manifest

import (
	"regexp"
	"strings"
)

// xfailInReason matches the part of a reason that names the targets which XFAIL left out,
// as the releases without Test.XFailTargets wrote it.
var xfailInReason = regexp.MustCompile(`[:;] ([\w, ]+): XFAIL: [^;]* holds, which among several candidates means`)

// TargetsLeftOutByXFail returns XFailTargets or, for the record of an older release, what its reason shows of them.
func (t *Test) TargetsLeftOutByXFail() (targets []string) {
	if len(t.XFailTargets) > 0 {
		return t.XFailTargets
	}
	for _, match := range xfailInReason.FindAllStringSubmatch(t.Reason, -1) {
		targets = append(targets, strings.Split(match[1], ", ")...)
	}
	return targets
}
