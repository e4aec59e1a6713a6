package htmlreport

import (
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

var screenshots = flag.String("screenshots", "", "have BenchmarkScreenshots save its pictures in this directory")

// BenchmarkPage measures 2,400 tests on 4 devices, and on 8 machines for 30 nights, each operation up to the
// frame that shows it.
func BenchmarkPage(b *testing.B) {
	r := generatedRun(2400)
	fleetPage := writeFleetPage(b, 30, 2400)
	tab := startBrowser(b)
	measure := func(name string, operation func()) {
		b.Run(name, func(b *testing.B) {
			tab.t = b
			for b.Loop() {
				operation()
				tab.eval("0")
			}
		})
	}
	measure("write", func() { check(b, writeRun(io.Discard, r)) })
	measure("open", func() { tab.open(r) })
	measure("search", func() { tab.choose("search", "usm/") })
	tab.t = b
	tab.open(r)
	tab.click("#show-timeline")
	measure("timeline", func() { tab.eval("document.getElementById('zoom-fit').click()") })
	measure("open a fleet", func() { tab.openFile(fleetPage) })
	measure("search a fleet", func() { tab.choose("search", "device_lost") })
}

// BenchmarkScreenshots saves every view at three widths and in both themes. It is a benchmark so that it runs
// only when asked for.
func BenchmarkScreenshots(b *testing.B) {
	tab := startBrowser(b)
	dir := *screenshots
	if dir == "" {
		dir = b.TempDir()
	}
	save := func(name string) {
		tab.eval("0")
		picture, err := base64.StdEncoding.DecodeString(tab.call("Page.captureScreenshot", object{})["data"].(string))
		check(b, err)
		check(b, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o666))
	}
	fleetPage := writeFleetPage(b, 12, 2400)
	for width, height := range map[int]int{390: 844, 1280: 800, 1920: 1080} {
		tab.resize(width, height)
		for _, scheme := range []string{"light", "dark"} {
			tab.setScheme(scheme)
			saveViews := func(page, secondView string) {
				for _, view := range []string{secondView, "setup", "tests"} {
					tab.click("#show-" + view)
					save(fmt.Sprint(page, "-", view, "-", width, "-", scheme))
				}
				tab.click("#row-0 .name")
				save(fmt.Sprint(page, "-detail-", width, "-", scheme))
			}
			tab.open(generatedRun(300))
			saveViews("run", "timeline")
			tab.openFile(fleetPage)
			saveViews("fleet", "findings")
		}
	}
}
