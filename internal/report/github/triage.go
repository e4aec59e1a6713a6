package github

import (
	"strings"

	"github.com/e2elit/e2elit/internal/report/triage"
)

// AppendTriage adds the findings to the step's summary, if the step has one.
func AppendTriage(t *triage.Triage) error {
	return appendToSummary(func(limit int) string { return triageSummary(t, limit) })
}

func triageSummary(t *triage.Triage, limit int) string {
	p := &page{room: limit - len(cutNotice)}
	p.add("\n\n### e2elit triage: " + escapeCell(t.Verdict()) + "\n")
	for _, warning := range t.Warnings {
		p.add(paragraph("Warning: " + warning))
	}
	for _, section := range t.ShortSections() {
		p.add("\n#### " + section.Title + "\n")
		for _, item := range section.Items {
			if len(item.Details) == 0 {
				p.add(paragraph(item.Headline))
				continue
			}
			p.add("\n<details><summary><code>" + escapeHTML(item.Headline) + "</code></summary><pre>" +
				escapeHTML(strings.Join(item.Details, "\n")) + "</pre></details>\n")
		}
	}
	return p.finish()
}
