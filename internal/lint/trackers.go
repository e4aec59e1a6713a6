package lint

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/e2elit/e2elit/internal/directives"
)

const tracker = `.*(https://github\.com/[^/\s]+/[^/\s]+/issues/\d+|\b[A-Za-z]\w*-\d+)`

// trackerLines says what has to follow the last line of a block of each keyword.
var trackerLines = map[string]struct {
	pattern *regexp.Regexp
	wanted  string
}{
	directives.XFail: {regexp.MustCompile(`XFAIL-TRACKER:` + tracker), "XFAIL-TRACKER: and an issue"},
	directives.Unsupported: {regexp.MustCompile(`UNSUPPORTED-TRACKER:` + tracker + `|UNSUPPORTED-INTENDED:`),
		"UNSUPPORTED-TRACKER: and an issue, or UNSUPPORTED-INTENDED: and a reason"},
	disabledRun: {regexp.MustCompile(`RUNx-TRACKER:` + tracker), "RUNx-TRACKER: and an issue"},
}

func checkTrackers(t *test, r reporter) {
	hasDisabled := bytes.Contains(t.data, []byte(disabledRun))
	keywordAt := func(i int) (keyword string, text []byte) {
		if i == len(t.lines) {
			return "", nil
		}
		line := t.lines[i]
		text = t.data[line.Start:line.End]
		if hasDisabled && bytes.Contains(text, []byte(disabledRun)) {
			return disabledRun, text
		}
		return line.Keyword, text
	}
	for i := range t.lines {
		keyword, text := keywordAt(i)
		rule, tracked := trackerLines[keyword]
		if !tracked {
			continue
		}
		if nextKeyword, next := keywordAt(i + 1); nextKeyword != keyword && !rule.pattern.Match(next) {
			hint := ""
			if bytes.Contains(next, []byte(strings.TrimSuffix(keyword, ":")+"-TRACKER:")) {
				hint = "; an issue is https://github.com/OWNER/REPO/issues/NUMBER or WORD-NUMBER"
			}
			subject := string(text[bytes.Index(text, []byte(keyword)):])
			r.add(t.at(i+1), subject, "the line after %s must have %s%s", keyword, rule.wanted, hint)
		}
	}
}
