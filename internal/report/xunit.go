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

func writeXUnit(out io.Writer, r *Run) error {
	tests := slices.Clone(r.Tests)
	slices.SortFunc(tests, func(a, b *Test) int {
		return cmp.Or(
			strings.Compare(a.Test.Suite, b.Test.Suite),
			comparePaths(a.Test.Path, b.Test.Path),
			a.Order-b.Order,
		)
	})
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites time=\"%.2f\">\n", r.Elapsed.Seconds())
	for len(tests) > 0 {
		end := 1
		for end < len(tests) && tests[end].Test.Suite == tests[0].Test.Suite {
			end++
		}
		if err := writeSuite(w, tests[:end]); err != nil {
			return err
		}
		tests = tests[end:]
	}
	fmt.Fprint(w, "</testsuites>\n")
	return w.Flush()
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

func writeSuite(w io.Writer, tests []*Test) error {
	var failures, skipped int
	var elapsed time.Duration
	for _, t := range tests {
		elapsed += t.Elapsed
		if t.Verdict.IsFailure() {
			failures++
		} else if !ran(t.Verdict) {
			skipped++
		}
	}
	suite := strings.ReplaceAll(tests[0].Test.Suite, ".", "-")
	fmt.Fprintf(w, "<testsuite name=%s tests=\"%d\" failures=\"%d\" skipped=\"%d\" time=\"%.2f\">\n",
		attribute(suite), len(tests), failures, skipped, elapsed.Seconds())
	for _, t := range tests {
		if err := writeCase(w, suite, t); err != nil {
			return err
		}
	}
	fmt.Fprint(w, "</testsuite>\n")
	return nil
}

func writeCase(w io.Writer, suite string, t *Test) error {
	dir, name := path.Split(t.Test.Path)
	class := suite + "." + cmp.Or(strings.ReplaceAll(strings.TrimSuffix(dir, "/"), ".", "_"), suite)
	if t.Test.Variant != "" {
		name += " [" + t.Test.Variant + "]"
	}
	fmt.Fprintf(w, `<testcase classname=%s name=%s time="%.2f"`,
		attribute(class), attribute(name), t.Elapsed.Seconds())
	switch {
	case t.Verdict.IsFailure():
		log, err := t.Output()
		if err != nil {
			return err
		}
		// Invalid characters are dropped first: dropping one could otherwise complete a "]]>".
		log = strings.ReplaceAll(xmlCharacters(log), "]]>", "]]]]><![CDATA[>")
		fmt.Fprint(w, ">\n  <failure><![CDATA[", log, "]]></failure>\n</testcase>\n")
	case !ran(t.Verdict):
		fmt.Fprint(w, ">\n  <skipped message=", attribute(skipMessage(t)), "/>\n</testcase>\n")
	default:
		fmt.Fprint(w, "/>\n")
	}
	return nil
}

func skipMessage(t *Test) string {
	switch {
	case t.Verdict == runner.Excluded:
		return "Test not selected (--filter, --max-tests)"
	case t.Verdict == runner.Skipped:
		return cmp.Or(t.Reason, "User interrupt")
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
