package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	localLink   = regexp.MustCompile(`\]\(([^:)#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func TestLinksOfTheManualLeadSomewhere(t *testing.T) {
	pages, err := doublestar.FilepathGlob("../../{README.md,docs/**/*.md}")
	if err != nil || len(pages) == 0 {
		t.Fatalf("there are no pages: %v", err)
	}
	for _, page := range pages {
		text, _ := os.ReadFile(page)
		for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			linked, err := os.ReadFile(target)
			if err != nil || link[2] != "" && !hasAnchor(string(linked), link[2]) {
				t.Errorf("%s: [%s leads nowhere", page, link[0])
			}
		}
	}
}

// hasAnchor names headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
