//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/e2elit/e2elit/internal/testkit/fleet"
)

// measureTriage reads a month of a fleet's reports, and writes its page.
func measureTriage(work string) {
	dir := filepath.Join(work, "fleet")
	check(os.MkdirAll(dir, 0o777))
	reports := must(fleet.Write(dir, 30, 2400))
	run("sync")
	command := append([]string{*e2elit, "triage", "--html", filepath.Join(work, "fleet.html")}, reports...)
	triage := func() sample {
		s := runWithStatus(1, command...)
		if !strings.Contains(s.output, "only on bmg: UR_RESULT_ERROR_DEVICE_LOST") {
			log.Fatalf("the triage misses a cause:\n%s", s.output)
		}
		return s
	}
	read := func() sample { return run("sh", "-c", `cat "$0"/*.json | wc -c`, dir) }
	got := sideBySide(*rounds, triage, read)
	var size float64
	must(fmt.Sscan(got[1].output, &size))
	peak := peakMB(command...)
	row(fmt.Sprintf("`triage --html` of 30 nights, 8 machines and 2,400 tests (%.2f GB)", size/1e9),
		fmt.Sprint("`cat` ", got[1]), got[0], fmt.Sprintf("%v and %.0f MB", got[0], peak), "under 5 s and 500 MB",
		got[0].seconds < 5 && peak < 500)
}
