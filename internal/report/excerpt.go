package report

import (
	"fmt"
	"strings"
)

// Excerpt returns a log as valid UTF-8, cut in the middle to about limit bytes.
// It keeps more of the end, where the failing command is.
func Excerpt(log string, limit int) string {
	if len(log) > limit {
		head, tail := limit/4, limit-limit/4
		log = fmt.Sprintf("%s\n[... %d bytes cut ...]\n%s", log[:head], len(log)-limit, log[len(log)-tail:])
	}
	return strings.ToValidUTF8(log, "\uFFFD")
}
