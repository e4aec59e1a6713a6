package github

import (
	"errors"
	"fmt"
	"html"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/report"
)

const (
	summaryLimit = 1 << 20 // GitHub drops a step's whole summary if it is larger
	maxLogBytes  = 16 << 10
	minLogBytes  = 256
	stallLimit   = 5 * time.Second
	cutNotice    = "\nMore did not fit here; see the job's log.\n"
)

// AppendSummary adds the run to the step's summary, if the step has one.
func AppendSummary(r *report.Run) error {
	return appendToSummary(func(limit int) string { return summary(r, limit) })
}

// appendToSummary adds what render returns, which must be at most limit bytes.
func appendToSummary(render func(limit int) string) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	// If the path is a named pipe, neither a missing reader nor a stalled one may hold up the end of the run.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return err
	}
	_ = file.SetWriteDeadline(time.Now().Add(stallLimit)) // a regular file takes none
	info, err := file.Stat()
	if err == nil {
		_, err = file.WriteString(render(summaryLimit - int(info.Size())))
	}
	return errors.Join(err, file.Close())
}

// A page collects whole blocks of Markdown until one does not fit.
type page struct {
	text strings.Builder
	room int
	cut  bool
}

func (p *page) add(block string) {
	p.cut = p.cut || len(block) > p.room
	if !p.cut {
		p.text.WriteString(block)
		p.room -= len(block)
	}
}

func (p *page) finish() string {
	if p.cut && p.text.Len() > 0 {
		p.text.WriteString(cutNotice)
	}
	return p.text.String()
}

func paragraph(text string) string { return "\n<p><code>" + escapeHTML(text) + "</code></p>\n" }

// summary returns at most limit bytes of Markdown.
func summary(r *report.Run, limit int) string {
	p := &page{room: limit - len(cutNotice)}
	groups, quarantined := r.Groups()
	p.add(overview(r, groups, len(quarantined)))
	notes := r.Problems()
	for _, counter := range r.Counters {
		notes = append(notes, counter.String())
	}
	for _, note := range append(notes, r.MainCauses()...) {
		p.add(paragraph(note))
	}
	var failures []*report.Test
	for _, group := range groups {
		if group.Verdict.IsFailure() {
			failures = append(failures, group.Tests...)
		}
	}
	addFailures(p, append(byName(failures), byName(quarantined)...))
	return p.finish()
}

func byName(tests []*report.Test) []*report.Test {
	slices.SortFunc(tests, func(a, b *report.Test) int { return strings.Compare(a.Name(), b.Name()) })
	return tests
}

func overview(r *report.Run, groups []report.Group, quarantined int) string {
	title := "passed"
	if r.ExitStatus() != 0 {
		title = "failed"
	} else if r.HasFailures() {
		title = "failures ignored"
	}
	if r.Shard != nil {
		title += fmt.Sprintf(" (shard %d of %d)", r.Shard.Index, r.Shard.Count)
	}
	table := fmt.Sprintf("\n\n### e2elit: %s\n\n| Result | Tests |\n|:--|--:|\n", title)
	for _, group := range groups {
		table += fmt.Sprintf("| %s | %d |\n", escapeCell(group.Label), len(group.Tests))
	}
	if quarantined > 0 {
		table += fmt.Sprintf("| Quarantined | %d |\n", quarantined)
	}
	return table + fmt.Sprintf("\nTesting time: %.2fs\n", r.Elapsed.Seconds())
}

// addFailures reserves room for every failure's name. The logs share the room that is left.
func addFailures(p *page, tests []*report.Test) {
	spare := p.room
	for _, t := range tests {
		spare -= len(details(t, ""))
	}
	for i, t := range tests {
		log := fittedLog(t, spare/(len(tests)-i))
		spare -= len(log)
		p.add(details(t, log))
	}
}

// fittedLog returns as much of a log as fits in room bytes once it is escaped.
func fittedLog(t *report.Test, room int) string {
	if room < minLogBytes {
		return ""
	}
	log, err := t.Output()
	if err != nil {
		log = err.Error()
	}
	for limit := min(room, maxLogBytes); log != "" && limit >= minLogBytes; limit /= 2 {
		if block := "<pre>" + escapeHTML(report.Excerpt(log, limit)) + "</pre>"; len(block) <= room {
			return block
		}
	}
	return ""
}

func details(t *report.Test, log string) string {
	if t.Rerun != "" {
		log += "<pre>" + escapeHTML(t.Rerun) + "</pre>"
	}
	return fmt.Sprintf("\n<details><summary><code>%s</code> %s</summary>%s</details>\n",
		escapeHTML(t.Name()), escapeHTML(describeFailure(t)), log)
}

var lineBreaks = strings.NewReplacer("\r\n", "&#10;", "\n", "&#10;", "\r", "&#10;")

var punctuation = regexp.MustCompile(`[^\pL\pN ]`)

// escapeCell keeps a label, which may be a test format's own, from being read as Markdown or HTML.
func escapeCell(s string) string {
	return punctuation.ReplaceAllStringFunc(s, func(c string) string { return fmt.Sprintf("&#%d;", []rune(c)[0]) })
}

// escapeHTML escapes s for an HTML block. Markdown resumes only after a blank line, so the result is one line.
func escapeHTML(s string) string {
	return lineBreaks.Replace(html.EscapeString(strings.ToValidUTF8(s, "\uFFFD")))
}
