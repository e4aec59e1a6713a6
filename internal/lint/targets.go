package lint

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/lint/migrate"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
	"github.com/e2elit/e2elit/internal/sycl/vocabulary"
)

// compilerOptions yields the options of each command. One behind `not` is wrong on purpose, and is left out.
func (t *test) compilerOptions() iter.Seq2[runline.Command, targetflags.Options] {
	return func(yield func(runline.Command, targetflags.Options) bool) {
		for _, command := range t.commands() {
			if !command.Negated && !yield(command, targetflags.Read(command)) {
				return
			}
		}
	}
}

func checkArchitectures(t *test, r reporter) {
	checkNames(vocabulary.Architecture)(t, r)
	for _, options := range t.compilerOptions() {
		for _, list := range options.Lists {
			for _, entry := range list.Entries {
				unknown := t.linter.vocabulary.CheckTarget(entry)
				if unknown != nil && !strings.Contains(entry, "%") {
					r.add(positionOf(list.Word.At), entry, "%s", unknown.Message)
				}
			}
		}
	}
}

func checkDuplicateTargets(t *test, r reporter) {
	catalog := t.profile().Catalog
	for _, options := range t.compilerOptions() {
		for _, list := range options.Lists {
			named := map[string]string{} // by architecture
			for _, entry := range list.Entries {
				for _, architecture := range architecturesOf(entry, catalog) {
					if earlier, twice := named[architecture]; twice {
						r.add(positionOf(list.Word.At), earlier+","+entry,
							"%s and %s both name %s, which is then built twice; keep one", earlier, entry, architecture)
						break
					}
					named[architecture] = entry
				}
			}
		}
	}
}

func architecturesOf(target string, catalog *devices.Catalog) []string {
	if members := catalog.Groups[target]; members != nil || !strings.Contains(target, "_gpu_") {
		return members
	}
	return []string{catalog.Canonical(target)}
}

func namesIntelGPU(list targetflags.TargetList) bool {
	return slices.ContainsFunc(list.Entries, targetflags.IsIntelGPU)
}

func checkDeviceBesideTarget(t *test, r reporter) {
	for command, options := range t.compilerOptions() {
		hasRunTargets := command.Has("%aot_options") && !t.profile().Revision.BeforeAOTTarget
		hasTargets := hasRunTargets || slices.ContainsFunc(options.Lists, namesIntelGPU)
		for _, passed := range options.ToolOptions {
			if hasTargets && passed.NamesDevice() && (passed.Triple == "" || targetflags.IsIntelGPU(passed.Triple)) {
				text := passed.Option.Raw + " " + passed.Value.Raw
				r.add(positionOf(passed.Option.At), text, "%s is an error beside intel_gpu_* targets, "+
					"which name the device themselves; remove -device", text)
			}
		}
	}
}

func (t *test) planMigration() ([]migrate.Use, []runline.Edit) {
	if !bytes.Contains(t.data, []byte("spir64_gen")) && len(t.folder.definitions) == 0 {
		return nil, nil
	}
	return migrate.Plan(t.steps, t.profile().Catalog)
}

func checkGen(t *test, r reporter) {
	if t.profile().Revision.BeforeAOTTarget {
		return // spir64_gen is how such a suite builds ahead of time
	}
	uses, _ := t.planMigration()
	for _, use := range uses {
		message := "spir64_gen is deprecated"
		switch {
		case use.NewDriver && use.Negated:
			continue // the test checks that very error
		case use.NewDriver:
			message = "spir64_gen is an error with --offload-new-driver"
		case use.NoWarning && !t.canRunWith("new-offload-model"):
			continue // it is deliberate, and the test never runs with the driver that refuses it
		case use.NoWarning:
			message = "spir64_gen is an error with --offload-new-driver, " +
				"so the test needs UNSUPPORTED: new-offload-model"
		}
		if use.Obstacle == nil {
			message += "; --fix migrates it to intel_gpu_* targets"
		} else if !use.NoWarning {
			message += "; --fix cannot migrate it, because " + use.Obstacle.Error()
		}
		finding := r.finding(positionOf(use.Word.At), use.Word.Text, message)
		finding.Fixable = use.Obstacle == nil
		t.findings = append(t.findings, finding)
	}
}
