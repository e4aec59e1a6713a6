package testrun

import (
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/hostinfo"
)

// fitWorkers lowers the number of workers to what the process's limits allow, and says so.
func fitWorkers(wanted int, log *diag.Log) int {
	workers, limit := hostinfo.FitWorkers(wanted)
	if workers < wanted {
		log.Warnf("using %d of %d workers, because of the limit on %s", workers, wanted, limit)
	}
	return workers
}
