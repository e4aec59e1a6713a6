package main

import "fmt"

// An exitStatus ends the program without a message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

const (
	statusFindings exitStatus = 1
	statusSetUp    exitStatus = 2
	statusSignal   exitStatus = 128
)

// asError turns the status of a run into what a command returns.
func asError(status int, err error) error {
	if status >= int(statusSignal) && err != nil { // the signal is what a script needs to know
		printError(err)
	} else if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}

// exitStatuses is the text for the manual page and the reference.
var exitStatuses = []struct{ status, meaning string }{
	{"0", "Every selected test was finished, and none failed outside a quarantine, or --ignore-fail was given. " +
		"A run that executes nothing also has this status, with a message, unless it has --strict."},
	{"1", "A test failed, the run was cut short or skipped a test, or --strict has a finding. " +
		"For diff, a test newly fails or no longer runs. For triage, a machine's latest run is red. " +
		"For lint and matrix --strict, there is a finding; for lint --diff, there is a change."},
	{"2", "The command line, the configuration or the machine is at fault, a device was lost, " +
		"or e2elit itself failed, for instance to write a report."},
	{"125", "Under --bisect, the run shows neither a good nor a bad commit: the status would have been 2, " +
		"no test was executed, or the run was cut short before any test failed."},
	{"128+N", "Signal N stopped the run, which still wrote its reports. A closed standard output gives 141."},
}

// aboutExitStatuses goes with that text.
const aboutExitStatuses = "A run has the highest status that applies. merge, report and slurm have that of the " +
	"whole run. debug has that of the debugger, or 1 if a line before the chosen one fails."
