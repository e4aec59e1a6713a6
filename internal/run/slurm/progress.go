package slurm

import (
	"fmt"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/runner"
)

// progress shows all the shards as one run.
type progress struct {
	console  *console.Console
	log      *diag.Log
	total    int // results in all shards; 0 until one has begun
	verdicts map[runner.Test]runner.Verdict
	speakers map[string]int // the shard that first printed each line
}

// begin prints the header, for which the first shard's workers stand for those of each.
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

// relay prints a line of a shard's, unless another has said the same. It returns the line's text.
func (p *progress) relay(shard int, line string) string {
	line = strings.TrimRight(line, " \r\n")
	if speaker, said := p.speakers[line]; line != "" && (!said || speaker == shard) {
		p.speakers[line] = shard
		p.console.Message(fmt.Sprintf("shard %d: %s", shard, line))
	}
	return line
}
