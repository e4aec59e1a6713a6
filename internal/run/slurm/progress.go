package slurm

import (
	"fmt"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/runner"
)

// progress shows all the shards as one run.
type progress struct {
	console   *console.Console
	log       *diag.Log
	total     int // results in all shards; 0 until one has begun
	verdicts  map[runner.Test]runner.Verdict
	printedBy map[string]int // the shard that first printed each line
}

func newProgress(out *console.Console, log *diag.Log) *progress {
	return &progress{console: out, log: log, verdicts: map[runner.Test]runner.Verdict{}, printedBy: map[string]int{}}
}

// begin prints the header once. It assumes that every shard has as many workers as the first.
func (p *progress) begin(shard report.Shard, workers int) {
	if p.total == 0 && workers > 0 {
		p.total = shard.Total
		p.console.Begin(shard.Total, shard.Total, workers*min(shard.Count, shard.Total))
	}
}

// result counts a test once, however often its shard is started.
func (p *progress) result(t *report.Test) {
	earlier, repeated := p.verdicts[t.Test]
	p.verdicts[t.Test] = t.Verdict
	if !repeated {
		p.console.Result(t)
	} else if earlier != t.Verdict {
		p.log.Warnf("%s was %s, and is %s now that it has run again", t.Name(), earlier, t.Verdict)
	}
}

// message prints a line from a shard's stderr, unless another shard has printed the same line.
func (p *progress) message(shard int, line string) {
	if first, printed := p.printedBy[line]; !printed || first == shard {
		p.printedBy[line] = shard
		p.console.Message(fmt.Sprintf("shard %d: %s", shard, line))
	}
}
