//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// savedForms are the ways in which editors and shells save a text.
var savedForms = map[string]func(text string) string{
	"UTF-16LE":         func(text string) string { return testenv.UTF16(text, unicode.LittleEndian) },
	"UTF-16BE":         func(text string) string { return testenv.UTF16(text, unicode.BigEndian) },
	"BOM-and-CRLF":     func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	"no-final-newline": func(text string) string { return strings.TrimRight(text, "\n") },
	"trailing-spaces":  func(text string) string { return strings.ReplaceAll(text, "\n", " \n") + " \n" },
	"CR":               func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
}

// TestSavedForms runs one script for each form. In it, "resave FILE..." converts files, and [NAME] tests the form.
func TestSavedForms(t *testing.T) {
	for name, convert := range savedForms {
		t.Run(name, func(t *testing.T) {
			params := scriptParams(t)
			params.Files = []string{"testdata/saved_forms.txtar"}
			params.Condition = func(prefix string) (bool, error) { return strings.HasPrefix(name, prefix), nil }
			params.Cmds["resave"] = func(ts *testscript.TestScript, _ bool, paths []string) {
				for _, path := range paths {
					ts.Check(os.WriteFile(ts.MkAbs(path), []byte(convert(ts.ReadFile(path))), 0o666))
				}
			}
			testscript.Run(t, params)
		})
	}
}
