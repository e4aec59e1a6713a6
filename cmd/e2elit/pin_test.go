//go:build unix && pin

package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	pinFolder   = flag.String("pin-folder", "", "the folder in testdata/released to fill")
	pinCheckout = flag.String("pin-checkout", "", "the release's source")
	pinScratch  = flag.String("pin-scratch", "", "the folder to work in, which has the released program as bin/e2elit")
)

// TestPinRelease is a step of scripts/pin-release.sh. It runs write.txtar with a released program.
func TestPinRelease(t *testing.T) {
	writeLines := func(name string, lines []string) error {
		return os.WriteFile(filepath.Join(*pinFolder, name), []byte(strings.Join(lines, "\n")+"\n"), 0o666)
	}
	must(t, writeLines("config-keys.txt", configKeys(t, filepath.Join(*pinCheckout, "docs/reference/options.md"))))

	keep := func(ts *testscript.TestScript, keys []string) {
		ts.Check(writeLines("json-keys.txt", keys))
		ts.Check(os.CopyFS(filepath.Join(*pinFolder, "stored"), os.DirFS(ts.MkAbs("stored"))))
	}
	useRelease := func(env *testscript.Env) error {
		env.Setenv("PATH", filepath.Join(*pinScratch, "bin")+":/usr/bin:/bin")
		return nil
	}
	params := writeScript(t, *pinFolder, keep, useRelease)
	params.WorkdirRoot = *pinScratch
	testscript.Run(t, params)
}
