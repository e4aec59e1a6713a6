// Package htmlreport writes a run, or the triage of a fleet, as one self-contained page. The results are embedded
// in it as JSON, whose strings the page's script shows only as text.
package htmlreport

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

//go:embed page
var files embed.FS

// scripts are joined in this order into one module.
var scripts = []string{
	"util.js", "model.js", "address.js", "search.js", "grid.js", "detail.js", "lists.js", "lanes.js", "timeline.js",
	"main.js",
}

func writePage(out io.Writer, head *pageHead, columns []column) error {
	style := source("style.css")
	script := source(scripts...)
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", hashSource(style), hashSource(script))
	before, after, _ := strings.Cut(source("index.html"), "{{data}}")
	fill := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script)
	w := bufio.NewWriter(out)
	fmt.Fprint(w, fill.Replace(before))
	if err := writeData(w, head, columns); err != nil {
		return err
	}
	fmt.Fprint(w, fill.Replace(after))
	return w.Flush()
}

// source joins embedded files. Browsers hash them with LF line ends, whatever the checkout has.
func source(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, err := fs.ReadFile(files, "page/"+name)
		if err != nil {
			panic(err)
		}
		text.Write(content)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
