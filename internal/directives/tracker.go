package directives

import (
	"bytes"
	"strings"
)

// XFailTracker returns the text of the XFAIL-TRACKER: line that follows the XFAIL: line with the given number,
// or the block of such lines that it is in. It returns "" if there is none.
func XFailTracker(data []byte, xfailLine int) string {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if number < xfailLine {
			continue
		}
		if _, tracker, found := strings.Cut(string(line), "XFAIL-TRACKER:"); found {
			return strings.TrimSpace(tracker)
		}
		if !bytes.Contains(line, []byte(XFail)) {
			break
		}
	}
	return ""
}
