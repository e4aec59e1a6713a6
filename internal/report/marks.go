package report

import (
	"fmt"

	"github.com/e2elit/e2elit/internal/directives"
)

// An XFail is an XFAIL entry that held for a test.
type XFail struct {
	Condition string `json:"condition"`
	File      string `json:"file"` // relative to the suite if it is inside; or else the option that gave the entry
	Line      int    `json:"line,omitempty"`
	Tracker   string `json:"tracker,omitempty"` // only looked for if the test passed
	// LeftOut says that the test was not run on a device for which the entry held, as one of several.
	LeftOut bool `json:"left_out,omitempty"`
}

func (x XFail) String() string {
	text := fmt.Sprintf("%s: XFAIL: %s", directives.Position(x.File, x.Line), x.Condition)
	if x.Tracker != "" {
		text += " (tracker: " + x.Tracker + ")"
	}
	return text
}

// A QuarantineEntry is a line of a --quarantine file.
type QuarantineEntry struct {
	Text string `json:"text"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}
