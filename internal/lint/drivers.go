package lint

import (
	"slices"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/plan"
)

func checkDriverRules(t *test, r reporter) {
	var formats []devices.DriverFormat
	var last directives.Directive
	wellFormed := true
	for _, d := range t.file.Extra {
		if d.Keyword != plan.DriverKeyword {
			continue
		}
		read, faults := plan.ReadDriverRule(d.Text)
		for _, fault := range faults {
			r.add(t.at(d.Line), d.Text, "%s %s", d.Keyword, fault)
		}
		formats = append(formats, read...)
		last = d
		wellFormed = wellFormed && len(faults) == 0
	}
	onlyWindows := slices.Contains(formats, devices.WindowsDriver) && !slices.Contains(formats, devices.LinuxDriver)
	if wellFormed && onlyWindows && t.canRunWith("level_zero") {
		r.add(t.at(last.Line), last.Text, "%s win: alone never applies to Level Zero, "+
			"which reports the lin: format on Windows too", last.Keyword)
	}
}
