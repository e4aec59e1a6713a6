package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/runner"
)

// An xunitWriter writes lit's xunit report, with the limits and the unique names that CI services need.
type xunitWriter struct {
	out   *bufio.Writer
	logs  logBudget
	names map[[2]string]bool // the class and the name of each test case so far
}

func writeXUnit(out io.Writer, r *Run) error {
	tests := r.bySuiteAndPath()
	x := &xunitWriter{out: bufio.NewWriter(out), names: map[[2]string]bool{}}
	var err error
	if x.logs, err = newLogBudget(tests); err != nil {
		return err
	}
	fmt.Fprintf(x.out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites time=\"%.2f\">\n", r.Elapsed.Seconds())
	for len(tests) > 0 {
		end := 1
		for end < len(tests) && tests[end].Test.Suite == tests[0].Test.Suite {
			end++
		}
		if err := x.writeSuite(tests[:end]); err != nil {
			return err
		}
		tests = tests[end:]
	}
	x.writeProblems(r)
	fmt.Fprint(x.out, "</testsuites>\n")
	return x.out.Flush()
}

// writeProblems adds a suite for what went wrong apart from failing tests. If that fails the run, the suite has
// a failing test case, because some CI steps judge a run by this file alone.
func (x *xunitWriter) writeProblems(r *Run) {
	problems := r.Problems()
	text := cdata(Excerpt(strings.Join(problems, "\n"), maxProblemsText))
	switch {
	case r.failsAsAWhole():
		fmt.Fprintf(x.out, `<testsuite name="e2elit" tests="1" failures="1" skipped="0" time="0.00">
<testcase classname="e2elit" name="the run as a whole" time="0.00">
  <failure message="exit status %d">%s</failure>
</testcase>
</testsuite>
`, r.ExitStatus(), text)
	case len(problems) > 0:
		fmt.Fprintf(x.out, `<testsuite name="e2elit" tests="0" failures="0" skipped="0" time="0.00">
<system-err>%s</system-err>
</testsuite>
`, text)
	}
}

// failsAsAWhole reports whether the run fails for a reason that its tests do not show.
func (r *Run) failsAsAWhole() bool {
	stoppedByFailures := r.Stop.Kind == MaxFailures && r.statusApartFromFailures() == 1 // which the tests show
	return r.statusApartFromFailures() > 0 && !stoppedByFailures || r.ExitStatus() > 0 && !r.HasFailures()
}

func (r *Run) bySuiteAndPath() []*Test {
	tests := slices.Clone(r.Tests)
	slices.SortFunc(tests, func(a, b *Test) int {
		return cmp.Or(
			strings.Compare(a.Test.Suite, b.Test.Suite),
			comparePaths(a.Test.Path, b.Test.Path),
			strings.Compare(a.Test.File, b.Test.File),
			a.Order-b.Order,
		)
	})
	return tests
}

// comparePaths orders paths by their components, so "a/b" comes before "a.b".
func comparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (x *xunitWriter) writeSuite(tests []*Test) error {
	var failures, skipped int
	var elapsed time.Duration
	for _, t := range tests {
		elapsed += t.Elapsed
		if t.FailsRun() {
			failures++
		} else if t.Verdict.IsFailure() || !ran(t.Verdict) {
			skipped++
		}
	}
	suite := strings.ReplaceAll(tests[0].Test.Suite, ".", "-")
	fmt.Fprintf(x.out, "<testsuite name=%s tests=\"%d\" failures=\"%d\" skipped=\"%d\" time=\"%.2f\">\n",
		attribute(suite), len(tests), failures, skipped, elapsed.Seconds())
	for _, t := range tests {
		if err := x.writeCase(suite, t); err != nil {
			return err
		}
	}
	fmt.Fprint(x.out, "</testsuite>\n")
	return nil
}

func (x *xunitWriter) writeCase(suite string, t *Test) error {
	class, name := x.uniqueName(suite, t)
	fmt.Fprintf(x.out, `<testcase classname=%s name=%s time="%.2f"`,
		attribute(class), attribute(name), t.Elapsed.Seconds())
	log, err := x.logs.element(t)
	switch {
	case t.FailsRun():
		fmt.Fprint(x.out, ">\n  <failure>", log, "</failure>\n</testcase>\n")
	case t.Verdict.IsFailure():
		fmt.Fprint(x.out, ">\n  <skipped message=", attribute(string(t.Verdict)+" in quarantine"), "/>\n")
		fmt.Fprint(x.out, "  <system-out>", log, "</system-out>\n</testcase>\n")
	case !ran(t.Verdict):
		fmt.Fprint(x.out, ">\n  <skipped message=", attribute(skipMessage(t)), "/>\n</testcase>\n")
	default:
		fmt.Fprint(x.out, "/>\n")
	}
	return err
}

// uniqueName returns lit's class and name, which can be the same for several tests: a.b/t and a_b/t, say, or
// the tests of two suites with one name. CI services keep only one of those, so later ones get a number.
func (x *xunitWriter) uniqueName(suite string, t *Test) (class, name string) {
	dir, file := path.Split(t.Test.Path)
	if t.IsCase() { // whose own name may have a slash
		file = t.CaseName[strings.LastIndexByte(t.CaseName, '.')+1:]
		dir = strings.TrimSuffix(t.Test.Path, file)
	}
	class = xmlCharacters(suite + "." + cmp.Or(strings.ReplaceAll(strings.TrimSuffix(dir, "/"), ".", "_"), suite))
	if t.Test.Variant != "" {
		file += " [" + t.Test.Variant + "]"
	}
	file = xmlCharacters(file)
	name = file
	for number := 2; x.names[[2]string{class, name}]; number++ {
		name = fmt.Sprintf("%s (%d)", file, number)
	}
	x.names[[2]string{class, name}] = true
	return class, name
}

// cdata returns text as the content of an element.
func cdata(text string) string {
	// Invalid characters are dropped first: dropping one could otherwise complete a "]]>".
	return "<![CDATA[" + strings.ReplaceAll(xmlCharacters(text), "]]>", "]]]]><![CDATA[>") + "]]>"
}

func skipMessage(t *Test) string {
	switch {
	case t.Verdict == runner.Excluded:
		return "Test not selected (--filter, --max-tests)"
	case t.Verdict == runner.Skipped:
		return cmp.Or(t.Reason, "User interrupt")
	case t.CodeName() == string(runner.Skipped):
		return cmp.Or(t.Reason, "The test skipped itself")
	case len(t.Unmet) > 0:
		return "Missing required feature(s): " + strings.Join(t.Unmet, ", ")
	default:
		return "Unsupported configuration"
	}
}

// xmlCharacters drops what XML 1.0 forbids, and replaces bytes that are not UTF-8.
func xmlCharacters(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return -1
		}
		return r
	}, text)
}

var attributeEscapes = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", "&#10;", "\r", "&#13;", "\t", "&#9;")

// attribute quotes a value, choosing the quotation mark as lit does.
func attribute(value string) string {
	value = attributeEscapes.Replace(xmlCharacters(value))
	if strings.Contains(value, `"`) && !strings.Contains(value, "'") {
		return "'" + value + "'"
	}
	return `"` + strings.ReplaceAll(value, `"`, "&quot;") + `"`
}
