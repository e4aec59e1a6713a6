package report

import "slices"

const (
	// xunitSize is the most that an xunit report should take. GitLab shows nothing of one over 30 MB.
	xunitSize = 25_000_000
	// maxLogElement stays below the 10 MB that libxml2, and so many readers, accept in one text node.
	maxLogElement   = 9_000_000
	maxProblemsText = 64 << 10
	// caseMarkup is a little more than the tags and attribute names of one test case.
	caseMarkup = 150
)

// A logBudget is the most bytes that one log may take in an xunit report.
type logBudget int

// newLogBudget shares the room among the logs of the failures. Short logs stay whole, and leave more for long ones.
func newLogBudget(tests []*Test) (logBudget, error) {
	room := xunitSize - maxProblemsText
	var sizes []int
	for _, t := range tests {
		room -= caseMarkup + len(t.Name()) + len(t.Test.Suite)
		if !ran(t.Verdict) {
			room -= len(skipMessage(t))
		}
		if t.Verdict.IsFailure() {
			log, err := t.Output()
			if err != nil {
				return 0, err
			}
			sizes = append(sizes, len(cdata(log)))
		}
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := max(room, 0) / (len(sizes) - i); size > share {
			return logBudget(min(share, maxLogElement)), nil
		}
		room -= size
	}
	return maxLogElement, nil
}

// element returns the log of a failure as the content of an element, cut in the middle to fit the budget.
func (b logBudget) element(t *Test) (string, error) {
	if !t.Verdict.IsFailure() {
		return "", nil
	}
	log, err := t.Output()
	text := cdata(log)
	// Escaping makes some logs several times longer, so one cut may not be enough.
	for kept := len(log); len(text) > int(b) && kept > 0; {
		kept = min(kept-1, int(float64(kept)*float64(b)/float64(len(text))))
		text = cdata(Excerpt(log, kept))
	}
	return text, err
}
