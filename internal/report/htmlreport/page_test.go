package htmlreport

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

var start = time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)

func result(path, variant string, verdict runner.Verdict) *report.Test {
	test := runner.Test{Suite: "SYCL", Path: path, Variant: variant}
	return &report.Test{Result: runner.Result{Test: test, Verdict: verdict}}
}

func span(phase runner.Phase, device string, worker, from, to int) runner.Span {
	return runner.Span{Phase: phase, Device: device, Worker: worker,
		Start: start.Add(time.Duration(from) * time.Second), Elapsed: time.Duration(to-from) * time.Second}
}

func smallRun() *report.Run {
	fails := result("USM/copy.cpp", "", runner.Fail)
	fails.Log = "Exit Code: 2\n\nCommand Output (stdout):\n--\n# RUN: at line 1\nthe build\n" +
		"# RUN: at line 4\n\x1b[31mmismatch\x1b[0m at 7\n--\n"
	fails.Cause = &cause.Cause{Phase: runner.PhaseRun, Signature: "mismatch at N"}
	fails.Rerun = "e2elit -v USM/copy.cpp"
	fails.Elapsed = 6 * time.Second
	fails.Failure = &runner.Failure{Line: 4, Device: "gpu"}
	fails.Devices = []runner.DeviceResult{
		{Device: "cpu", Verdict: runner.Pass, Elapsed: time.Second},
		{Device: "gpu", Verdict: runner.Fail, Elapsed: 2 * time.Second},
	}
	fails.Spans = []runner.Span{
		span(runner.PhaseBuild, "", 0, 0, 4),
		span(runner.PhaseWait, "gpu", -1, 4, 8),
		span(runner.PhaseRun, "gpu", 0, 8, 10),
		span(runner.PhaseCheck, "gpu", 0, 10, 10),
	}
	onCPU := result("Basic/half.cpp", "cpu", runner.Unsupported)
	onCPU.Reason = "needs aspect-fp16"
	onGPU := result("Basic/half.cpp", "gpu", runner.Pass)
	onGPU.Elapsed = 8 * time.Second
	onGPU.Spans = []runner.Span{span(runner.PhaseRun, "gpu", 1, 0, 8)}
	quarantined := result("Basic/racy.cpp", "", runner.Timeout)
	quarantined.Quarantined = true
	r := &report.Run{Start: start, Elapsed: 10 * time.Second, Workers: 2}
	for _, t := range []*report.Test{onCPU, onGPU, quarantined, fails} {
		r.Add(t)
	}
	r.AddDeviceChange(runner.DeviceChanged{Device: "npu", State: runner.DeviceLost, Cause: "the probe hung"})
	return r
}

// generatedRun simulates a suite on four devices that each run one test at a time.
func generatedRun(size int) *report.Run {
	random := rand.New(rand.NewPCG(1, 2))
	folders := []string{"Basic", "USM", "Reduction", "ESIMD/api", "Matrix", "SubGroup", "Graph/RecordReplay"}
	names := []string{"buffer", "accessor", "atomic_fence", "joint_matrix", "memcpy2d", "queue_order", "shuffle"}
	devices := []string{"level_zero:gpu", "opencl:gpu", "opencl:cpu", "cuda:gpu"}
	const hardware = " (Intel(R) Data Center GPU Max 1100)"
	workerFree, deviceFree := make([]int, 12), make([]int, len(devices))
	r := &report.Run{Start: start, Workers: len(workerFree)}
	for i := range size {
		path := fmt.Sprintf("%s/%s_%d.cpp", folders[random.IntN(7)], names[random.IntN(7)], i)
		t := result(path, "", runner.Unsupported)
		worker := slices.Index(workerFree, slices.Min(workerFree))
		now := workerFree[worker] + 5 + random.IntN(25)
		t.Spans = []runner.Span{span(runner.PhaseBuild, "", worker, workerFree[worker], now)}
		for d, device := range devices {
			outcome := runner.DeviceResult{Device: device, Verdict: runner.Pass}
			switch roll := random.IntN(200); {
			case t.Verdict == runner.Fail:
				outcome.Verdict = runner.Skipped
			case roll < 70:
				outcome.Verdict = runner.Unsupported
				outcome.Reason = "REQUIRES: aspect-fp64 does not hold"
			case roll == 70:
				outcome.Verdict = runner.Fail
				t.Failure = &runner.Failure{Line: 3, Device: device}
				t.Cause = &cause.Cause{Phase: runner.PhaseRun, Signature: "exit status 1: mismatch at N"}
				t.Rerun = "e2elit -v " + t.Test.Path
				t.Log = "Exit Code: 1\n\nCommand Output (stdout):\n--\n# RUN: at line 3\n" +
					"env ONEAPI_DEVICE_SELECTOR=" + device + " ./a.out\n# | mismatch at 7\n--\n"
			}
			t.Devices = append(t.Devices, outcome)
			if outcome.Verdict.Executed() {
				begin := max(now, deviceFree[d])
				deviceFree[d] = begin + 1 + random.IntN(2)
				t.Spans = append(t.Spans,
					span(runner.PhaseWait, device+hardware, -1, now, begin),
					span(runner.PhaseRun, device+hardware, worker, begin, deviceFree[d]))
				t.Verdict = outcome.Verdict
				now = deviceFree[d]
			}
		}
		t.Elapsed = time.Duration(now-workerFree[worker]) * time.Second
		workerFree[worker] = now
		r.Add(t)
	}
	r.Elapsed = time.Duration(slices.Max(workerFree)) * time.Second
	return r
}

func (b *browser) expect(selector, want string) {
	b.t.Helper()
	if got := b.text(selector); got != want {
		b.t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

func (b *browser) choose(id, value string) {
	const script = "(e => { e.value = %q; e.dispatchEvent(new Event('input')) })(document.getElementById(%q))"
	b.eval(fmt.Sprintf(script, value, id))
}

const shownNames = "#grid-body .name"

func TestPage(t *testing.T) {
	b := startBrowser(t)
	for _, scenario := range []struct {
		name string
		run  func(*browser)
	}{
		{"grid", grid}, {"filters", filters}, {"timeline", timeline}, {"keyboard in a large run", keyboard},
		{"text stays text", textStaysText}, {"no tests", noTests}, {"dark", dark},
		{"most severe verdict", mostSevereVerdict}, {"one device", oneDevice}, {"phrases", phrases},
		{"address", address}, {"copy", copyCommand}, {"phone", phone}, {"setup", setup}, {"fleet", fleetPage},
		{"metrics", metricsTable},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			b.t = t
			scenario.run(b)
		})
	}
}

func grid(b *browser) {
	b.open(smallRun())
	b.expect("#status", "Failed, exit status 2")
	b.expect("#problems li", "Lost device npu: the probe hung")
	b.expect("#verdicts button", "Failed1|Quarantined1|Passed1")
	b.expect("#grid-head > *", "Test|Result|Time|cpu|gpu")
	b.expect("#row-0 > *", "USM/copy.cpp|FAIL|6.0 s|PASS|FAIL")
	b.expect("#row-2 > *", "Basic/half.cpp|PASS|8.0 s|UNSUPPORTED|PASS")
	b.expect("#detail pre", "# RUN: at line 4\nmismatch at 7\n|e2elit -v USM/copy.cpp")
	b.expect("#causes button > *", "1 test|mismatch at N|on gpu")
	b.click("#row-2")
	b.expect("#detail h3, #detail article > p", "PASS gpu|Running 8.0 s|UNSUPPORTED cpu|needs aspect-fp16")
}

func mostSevereVerdict(b *browser) {
	for _, c := range []struct{ cpu, gpu, want runner.Verdict }{
		{runner.XPass, runner.Fail, runner.Fail},
		{runner.XFail, runner.Pass, runner.Pass},
		{runner.Pass, runner.Skipped, runner.Skipped},
	} {
		r := &report.Run{}
		r.Add(result("a.cpp", "cpu", c.cpu))
		r.Add(result("a.cpp", "gpu", c.gpu))
		b.open(r)
		b.expect("#row-0 .badge", string(c.want))
	}
}

func filters(b *browser) {
	b.open(smallRun())
	for query, want := range map[string]string{
		"basic/RACY": "Basic/racy.cpp", "fp16": "Basic/half.cpp", "mismatch": "USM/copy.cpp", "nothing": "",
	} {
		b.choose("search", query)
		b.expect(shownNames, want)
	}
	b.choose("search", "")
	b.choose("order", "time")
	b.expect(shownNames, "Basic/half.cpp|USM/copy.cpp|Basic/racy.cpp")
	b.click("[data-kind=PASS]")
	b.expect(shownNames, "Basic/half.cpp")
	b.choose("column", "cpu")
	b.expect(shownNames, "USM/copy.cpp")
	b.expect("#count", "1 of 3 tests")
}

func timeline(b *browser) {
	const deviceLane = 70 // pixels from the top
	b.open(smallRun())
	b.click("#show-timeline")
	b.expect("#legend > *", "Compiling 4.0 s|Waiting 4.0 s|Running 10.0 s|Checking a failure 0 ms|Failing test")
	b.clickAt("#canvas", 0.5, deviceLane)
	b.expect("#detail h2", "SYCL :: Basic/half.cpp")
	b.press("+", "+", "+")
	b.press(slices.Repeat([]string{"ArrowRight"}, 20)...)
	b.clickAt("#canvas", 0.5, deviceLane)
	b.expect("#detail h2", "SYCL :: USM/copy.cpp")
	b.press("ArrowUp")
	b.expect("#detail h2", "SYCL :: Basic/half.cpp")
}

func keyboard(b *browser) {
	r := generatedRun(2400)
	r.Add(result("zz/last.cpp", "", runner.Excluded))
	b.open(r)
	if count := b.eval("document.querySelectorAll('*').length").(float64); count > 1500 {
		b.t.Errorf("the page has %v elements; it should hold only the rows in view", count)
	}
	b.press("/", "Enter", "End")
	b.expect("#grid-body [aria-selected=true] .name", "zz/last.cpp")
	b.press("/", "_", "7", ".", "Enter", "Enter")
	b.expect("#count", "1 of 2,401 tests")
	b.expect("#detail:focus h2", r.Tests[7].Name())
}

func textStaysText(b *browser) {
	const markup = `</script><!--<script><img src=x onerror="alert(1)">{{script}}&amp;`
	t := result(markup, "", runner.Fail)
	t.Test.Suite = markup
	t.Log = markup + "\xff"
	t.Rerun = markup
	t.Cause = &cause.Cause{Signature: markup}
	t.Devices = []runner.DeviceResult{{Device: markup, Verdict: runner.Fail, Reason: markup}}
	r := &report.Run{StrictFindings: []string{markup}, Setup: report.Setup{Host: markup}}
	r.Add(t)
	b.open(r)
	b.expect("#title", markup)
	b.expect(shownNames, markup)
	b.expect("#detail .log", markup+"\uFFFD")
	b.choose("search", "<img")
	b.expect("#row-0 mark", "<img")
	if count := b.eval("document.querySelectorAll('img, script').length"); count != 2.0 {
		b.t.Errorf("the page has %v images and scripts, want its own two scripts", count)
	}
}

func noTests(b *browser) {
	b.open(&report.Run{})
	b.expect("#no-match", "No test matches.")
	b.click("#show-timeline")
	b.expect("#no-times", "This report does not say when its tests ran.")
}

func dark(b *browser) {
	const background = "getComputedStyle(document.body).backgroundColor"
	b.open(smallRun())
	b.setScheme("light")
	light := b.eval(background)
	b.setScheme("dark")
	if b.eval(background) == light {
		b.t.Errorf("the background is %v in both schemes", light)
	}
}

func TestLogsAreCutToKeepThePageSmall(t *testing.T) {
	r := &report.Run{}
	defer r.Close()
	failure := result("a.cpp", "", runner.Fail)
	failure.Log = "first" + strings.Repeat("x", 8<<20) + "last"
	r.Add(failure)
	var page strings.Builder
	check(t, writeRun(&page, r))
	hasBothEnds := strings.Contains(page.String(), "firstxxx") && strings.Contains(page.String(), "xxxlast")
	if page.Len() > 1<<20 || !hasBothEnds {
		t.Errorf("the page has %d bytes, or lacks an end of the log", page.Len())
	}
}
