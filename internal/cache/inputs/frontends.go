package inputs

import (
	"slices"

	"github.com/e2elit/e2elit/internal/cache/facts"
)

// RecordFrontEnds records the inputs of some `clang -cc1` jobs alone: what they parsed, and clang itself.
// The jobs stand for the driver and its configuration, so those are left out. They must not name their outputs.
func (c *Compile) RecordFrontEnds(r *facts.Recorder, frontEnds [][]string) {
	own := *c
	inputs := &collector{compile: &own, recorder: r, programs: map[string]bool{}, loaded: map[string]bool{}}
	for _, args := range frontEnds {
		inputs.driver.addJob(args)
	}
	own.Line.Macros = slices.Concat(own.Line.Macros, inputs.driver.values(anyJob, "-D"))
	inputs.recordHeaders()
	inputs.systemDirs = inputs.loaderDirs()
	for _, j := range inputs.driver.jobs {
		inputs.recordProgram(facts.Join(c.Dir, j[0]))
		inputs.recordNamedFiles(j)
	}
}
