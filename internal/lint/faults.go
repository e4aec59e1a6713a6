package lint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/suite/baseline"
	"github.com/e2elit/e2elit/internal/sycl/scriptcheck"
)

// forScriptCheck returns the test as the checks read it that lint shares with matrix and run-only.
func (t *test) forScriptCheck() *scriptcheck.Script {
	return &scriptcheck.Script{
		Machine:     t.linter.suite.Machine,
		Steps:       t.steps,
		Requires:    slices.Concat(t.source.Dir.Requires, t.file.Requires),
		Unsupported: slices.Concat(t.source.Dir.UnsupportedOn, t.file.Unsupported),
		Path:        t.path,
		Source:      func() []byte { return t.data },
	}
}

func checkImages(t *test, r reporter) {
	script := t.forScriptCheck()
	for _, word := range script.TargetWords() {
		t.linter.deviceEntries.Store(baseline.NewEntry(t.source.Path, r.rule, word.Text), true)
	}
	for _, fault := range script.MissingImagesForRequired() {
		if !t.followsRun(fault.Word) {
			r.add(t.at(fault.Line), fault.Word.Text, "%s", fault.Message)
		}
	}
}

// followsRun reports whether a local configuration has put the value of gpu_aot_target into a word.
// That value is only a default here, because lint has no device.
func (t *test) followsRun(word runline.Word) bool {
	value := strings.Join(t.linter.suite.Machine.AOTTargets, ",")
	isWritten := bytes.Contains(t.data, []byte(value)) ||
		slices.ContainsFunc(t.folder.files, func(file configFile) bool { return strings.Contains(file.text, value) })
	return strings.Contains(word.Text, value) && !isWritten
}

func checkTriples(t *test, r reporter) {
	for _, fault := range t.forScriptCheck().MisspeltTriples() {
		r.add(positionOf(fault.Word.At), fault.Word.Text, "%s", fault.Message)
	}
}

func checkBuildInputs(t *test, r reporter) {
	for _, fault := range t.forScriptCheck().ReadsOfRunOutput() {
		r.add(t.at(fault.Line), fault.Word.Text, "%s", fault.Message)
	}
}

func checkListings(t *test, r reporter) {
	for _, fault := range t.forScriptCheck().DeviceListings() {
		r.add(t.at(fault.Line), fault.Word.Text, "%s", fault.Message)
	}
}
