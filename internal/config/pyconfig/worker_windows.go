package pyconfig

import (
	"context"
	"errors"
)

// Windows cannot fork, so there Python prepares no format, and no worker is ever asked for.
type worker struct{}

func startWorker(*Evaluator) (*worker, error) { return nil, errors.ErrUnsupported }

func (*worker) execute(context.Context, TestRequest) (_ Execution, isReusable bool, _ error) {
	return Execution{}, false, errors.ErrUnsupported
}

func (*worker) isWaiting() bool { return false }
func (*worker) close()          {}
