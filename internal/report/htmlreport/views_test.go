package htmlreport

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/triage"
	"github.com/e2elit/e2elit/internal/testkit/fleet"
	"github.com/e2elit/e2elit/runner"
)

func oneDevice(b *browser) {
	b.open(smallRun())
	b.choose("column", "cpu")
	b.expect("#verdicts button", "Passed1|Unsupported1")
	b.expect("#row-0 > *", "USM/copy.cpp|PASS|1.0 s")
	b.expect("#detail h3", "PASS cpu")
	b.expect("#detail pre", "e2elit -v USM/copy.cpp --param=sycl_devices=cpu")
	b.expect("#causes button", "")
	b.choose("search", "mismatch")
	b.expect(shownNames, "")
	b.choose("search", "")
	b.choose("order", "time")
	b.expect(shownNames, "USM/copy.cpp|Basic/half.cpp")
	b.choose("column", "gpu")
	b.expect(shownNames, "Basic/half.cpp|USM/copy.cpp")
	b.click("#row-1")
	b.expect("#detail .rerun", "e2elit -v USM/copy.cpp --param=sycl_devices=gpu")
}

func phrases(b *browser) {
	b.open(smallRun())
	for query, want := range map[string]string{
		"at mismatch": "", "code: 7": "", "MISMATCH  at 7": "USM/copy.cpp", "ended at line 4": "USM/copy.cpp",
		"in quarantine": "Basic/racy.cpp", "c.py": "",
	} {
		b.choose("search", query)
		b.expect(shownNames, want)
	}
	b.choose("search", "The Build") // which is in the part of the log that is folded
	b.expect("#detail mark", "the build")
	b.choose("search", "half")
	b.expect("#grid mark", "half")
	b.expect("#verdicts button", "Passed1")
}

func address(b *browser) {
	const chosen = "#detail h2, #count, [aria-pressed=true]"
	b.open(smallRun())
	first := b.text(chosen)
	b.choose("column", "gpu")
	b.press("/", "c", "p", "p")
	b.click("#row-1")
	second := b.text(chosen)
	b.click("#show-timeline")
	b.click("#zoom-in")
	b.click("#zoom-in")
	b.eval("new Promise(done => setTimeout(done, 500))") // small steps reach the address after a pause
	picture := b.eval("document.getElementById('canvas').toDataURL()")
	third := b.text(chosen)

	b.load("Page.reload", object{})
	b.expect(chosen, third)
	if b.eval("document.getElementById('canvas').toDataURL()") != picture {
		b.t.Error("the timeline looks different after a reload")
	}
	got := b.eval("document.getElementById('search').value + document.getElementById('column').value")
	if got != "cppgpu" {
		b.t.Errorf("after a reload, the search and the device are %q", got)
	}
	b.back()
	b.expect(chosen, second)
	for range 3 { // the test, the search and the device
		b.back()
	}
	b.expect(chosen, first)

	b.eval("location.hash = 'view=no&column=no&order=no&kinds=no&cause=no&test=no&range=no'")
	b.expect(chosen, first)
}

func copyCommand(b *browser) {
	b.open(smallRun())
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	b.call("Browser.grantPermissions", object{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}})
	b.press("/", "Enter", "Enter", "Tab", "Tab")
	b.expect(":focus", "Copy")
	b.press(" ")
	if got := b.eval("navigator.clipboard.readText()"); got != "e2elit -v USM/copy.cpp" {
		b.t.Errorf("the clipboard holds %q", got)
	}
	b.expect("#detail .label > *", "To rerun|Copied")
}

func phone(b *browser) {
	b.resize(390, 844)
	defer b.resize(1440, 860)
	b.open(smallRun())
	b.expect("#detail h2", "")
	b.click("#row-1 .name")
	b.expect("#detail h2", "SYCL :: Basic/racy.cpp")
	if top := b.eval("document.getElementById('detail').getBoundingClientRect().top"); top != 0.0 {
		b.t.Errorf("the details are %v pixels below the top of the screen", top)
	}
	b.click("#close")
	b.expect("#detail h2", "")
	if width := b.eval("document.documentElement.scrollWidth").(float64); width > 390 {
		b.t.Errorf("the page is %v pixels wide", width)
	}
}

func metricsTable(b *browser) {
	test := result("a.cpp", "", runner.Fail)
	hash := strings.Repeat("ab", 200)
	test.Extras = &runner.Extras{Metrics: []runner.Metric{
		{Name: "<b>size</b>", Text: "12"}, {Name: "compile_time", Text: "1.25"}, {Name: "hash", Text: hash},
	}}
	r := &report.Run{}
	r.Add(test)
	b.open(r)
	b.expect("#detail td", "<b>size</b>|12|compile_time|1.25|hash|"+hash)
	const linesOfName = `(range => {
		range.selectNodeContents(document.querySelector("#detail tr:nth-child(2) td"));
		return range.getClientRects().length;
	})(new Range())`
	if lines := b.eval(linesOfName); lines != 1.0 {
		b.t.Errorf("a long value breaks a metric's name into %v lines", lines)
	}
}

func setup(b *browser) {
	r := smallRun()
	r.Setup = report.Setup{Host: "gpu-7", Compiler: "clang 22"}
	r.Warnings = strings.Split("a b c d e f g h i j k l", " ")
	b.open(r)
	b.expect("#problems li:nth-child(2), #problems li:last-child", "Warning: a|Warning: 2 more like these")
	b.click("#show-setup")
	b.expect("#setup li", "compiler: clang 22|host: gpu-7|"+strings.Join(r.Warnings, "|"))
}

// writeFleetPage returns the path of a page for a simulated fleet.
func writeFleetPage(t testing.TB, nights, tests int) string {
	dir := t.TempDir()
	t.Chdir(dir)
	arguments, err := fleet.Write(".", nights, tests)
	check(t, err)
	inputs, err := triage.ParseInputs(arguments)
	check(t, err)
	found, err := triage.Of(t.Context(), inputs)
	check(t, err)
	defer found.Close()
	path := filepath.Join(dir, "fleet.html")
	check(t, report.WriteFile(t.Context(), path, func(w io.Writer) error { return WriteFleet(w, found) }))
	return path
}

func fleetPage(b *browser) {
	b.resize(1280, 800)
	defer b.resize(1440, 860)
	b.openFile(writeFleetPage(b.t, 12, 40))
	b.expect("#grid-head > *", "Test|bmg|pvc|dg2|gen12|bmg-win|cuda|hip|cpu")
	b.expect("#causes li:first-child button > *", "10 tests|UR_RESULT_ERROR_DEVICE_LOST|only on bmg")
	if b.eval("(e => e.scrollWidth > e.clientWidth)(document.getElementById('grid'))") == true {
		b.t.Error("eight machines do not fit at 1280 pixels")
	}

	b.click("#causes li:nth-child(2) button")
	b.expect("#count", "5 of 40 tests")
	b.expect("#detail h3", "FAIL bmg")
	if folded := strings.Count(b.text("#detail article > details > summary"), "FAIL"); folded != 7 {
		b.t.Errorf("%d failures with the same cause are folded, want 7", folded)
	}
	const strip = "[...document.querySelector('#row-0 .strip').children].map(e => e.className).join(' ')"
	if got, want := b.eval(strip), strings.Join(append(slices.Repeat([]string{"good"}, 9), "bad"), " "); got != want {
		b.t.Errorf("the strip is %q, want %q", got, want)
	}

	b.click("#causes li:nth-child(2) button")
	b.choose("column", "hip")
	b.expect("#verdicts [data-kind=FAIL]", "Failed6")
	b.click("#show-findings")
	if strings.Contains(b.text("#findings"), "driver of") {
		b.t.Error("the findings of hip have the driver of bmg")
	}
	b.choose("column", "bmg")
	findings := b.text("#findings")
	if !strings.Contains(findings, "driver of level_zero:gpu: 1.6.33578 -> 1.6.34666") {
		b.t.Errorf("the findings lack the new driver: %s", findings)
	}
	b.click("#findings a")
	b.expect("#detail h2", "SYCL :: "+strings.Split(b.text("#findings a"), "|")[0])
}
