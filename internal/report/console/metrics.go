package console

import (
	"fmt"
	"strings"

	"github.com/e2elit/e2elit/internal/report"
)

// metricsBlock returns a test's metrics and micro-results as lit prints them.
func metricsBlock(t *report.Test) string {
	if t.Extras == nil {
		return ""
	}
	const rule = "**********"
	var text strings.Builder
	if len(t.Extras.Metrics) > 0 {
		fmt.Fprintf(&text, "%s TEST '%s' RESULTS %[1]s\n", rule, t.Name())
		for _, metric := range t.Extras.Metrics {
			fmt.Fprintf(&text, "%s: %s \n", metric.Name, metric.Text)
		}
		fmt.Fprintln(&text, rule)
	}
	for _, micro := range t.Extras.MicroResults {
		fmt.Fprintf(&text, "*** MICRO-TEST: %s\n", micro.Name)
		for _, metric := range micro.Metrics {
			fmt.Fprintf(&text, "    %s:  %s \n", metric.Name, metric.Text)
		}
	}
	return text.String()
}
