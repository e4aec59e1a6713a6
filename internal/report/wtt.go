package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/e2elit/e2elit/runner"
)

// About how many bytes of a test's log the WTT log keeps.
const (
	wttFailureText = 4096
	wttPassText    = 1024
)

// The contexts that an element of a WTT log can belong to.
const (
	wttTestContext = ""
	wttRunContext  = "1"
)

// A wttWriter writes lit's log for Windows Test Technology: XML in UTF-16, with times in whole seconds.
type wttWriter struct {
	out            *bufio.Writer
	passed, failed int
}

// A wttTest is one entry of the log. Its times count from the start of the run.
type wttTest struct {
	name, text string
	failed     bool
	start, end time.Duration
}

func writeWTT(out io.Writer, r *Run) error {
	encoded := transform.NewWriter(out, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder())
	w := &wttWriter{out: bufio.NewWriter(encoded)}
	w.writeHeader(r.Start)
	counts := map[runner.Verdict]int{}
	for _, t := range r.bySuiteAndPath() {
		counts[runner.Verdict(t.CodeName())]++
		if !listed(t) {
			continue
		}
		entry, err := newWTTTest(t, r.Start)
		if err != nil {
			return err
		}
		w.writeTest(entry)
	}
	if r.failsAsAWhole() { // or a run that was cut short would look green
		text := Excerpt(strings.Join(r.Problems(), "\n"), wttFailureText)
		w.writeTest(wttTest{name: "e2elit :: the run as a whole", text: text, failed: true, end: r.Elapsed})
	}
	w.writeFooter(counts, r.Elapsed)
	return errors.Join(w.out.Flush(), encoded.Close())
}

func newWTTTest(t *Test, runStart time.Time) (wttTest, error) {
	entry := wttTest{name: t.Name(), failed: t.FailsRun(), start: max(t.Start.Sub(runStart), 0)}
	entry.end = entry.start + t.Elapsed
	log, err := t.Output()
	switch {
	case entry.failed:
		entry.text = Excerpt(log, wttFailureText)
	case t.Verdict.IsFailure():
		entry.text = string(t.Verdict) + " in quarantine; reported as Pass. " + Excerpt(log, wttFailureText)
	case t.Verdict == runner.Unsupported:
		entry.text = "UNSUPPORTED on this device; reported as Pass (not applicable)."
	default:
		entry.text = Excerpt(log, wttPassText)
	}
	return entry, err
}

func (w *wttWriter) writeHeader(start time.Time) {
	baseTime := strings.Replace(start.Local().Format("2006:01:02 15:04:05.000"), ".", ":", 1)
	fmt.Fprintf(w.out, `<?xml version="1.0" encoding="utf-16"?>
<WTT-Logger>
<RTI ID="" Machine=%s ProcessName="lit" ProcessID="%d" ThreadID="0" BaseTime="%s" Frequency="1" />
<CTX ID="%s" Current="WTTLOG" Parent="ROOT" />
`, wttAttribute(os.Getenv("COMPUTERNAME")), os.Getpid(), baseTime, wttRunContext)
}

func (w *wttWriter) writeTest(t wttTest) {
	result, textElement := "Pass", "Msg"
	if t.failed {
		result, textElement = "Fail", "Error"
		w.failed++
	} else {
		w.passed++
	}
	name := wttAttribute(t.name)
	fmt.Fprintf(w.out, "<CTX ID=\"\" Current=%s Parent=\"WTTLOG\" />\n", name)
	w.writeElement("StartTest", `Title=`+name+` TUID=""`, t.start, wttTestContext)
	if t.text != "" {
		w.writeElement(textElement, "UserText="+wttAttribute(t.text), t.end, wttTestContext)
	}
	w.writeElement("EndTest", `Title=`+name+` TUID="" Result="`+result+`" Repro=""`, t.end, wttTestContext)
}

func (w *wttWriter) writeFooter(counts map[runner.Verdict]int, end time.Duration) {
	message := func(format string, args ...any) {
		w.writeElement("Msg", "UserText="+wttAttribute(fmt.Sprintf(format, args...)), end, wttRunContext)
	}
	if count := counts[runner.Unsupported]; count > 0 {
		message("%d test(s) were UNSUPPORTED on this device and reported as Pass (not applicable).", count)
	}
	var notRun []string
	for _, verdict := range []runner.Verdict{runner.Excluded, runner.Skipped} {
		if counts[verdict] > 0 {
			notRun = append(notRun, fmt.Sprint(counts[verdict], " ", strings.ToLower(string(verdict))))
		}
	}
	if len(notRun) > 0 {
		message("%d test(s) were not run (%s) and are omitted from the pass/fail results.",
			counts[runner.Excluded]+counts[runner.Skipped], strings.Join(notRun, ", "))
	}
	totals := fmt.Sprintf(`Total="%d" Passed="%d" Failed="%d" Blocked="0" Warned="0" Skipped="0"`,
		w.passed+w.failed, w.passed, w.failed)
	w.writeElement("PFRollup", totals, end, wttRunContext)
	fmt.Fprint(w.out, "</WTT-Logger>\n")
}

func (w *wttWriter) writeElement(name, attributes string, at time.Duration, context string) {
	fmt.Fprintf(w.out, `<%[1]s %[2]s CA="%[3]d" LA="%[3]d">
	<rti id="" />
	<ctx id="%[4]s" />
</%[1]s>
`, name, attributes, int64(at/time.Second), context)
}

var toOneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", "\t", " ")

func wttAttribute(text string) string { return attribute(toOneLine.Replace(text)) }
