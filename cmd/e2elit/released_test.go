//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// These tests hold today's program to each release in testdata/released. A release's folder has:
//
//	write.txtar      a script that makes the program store every kind of file and print every kind of JSON
//	stored/          the files that the release stored in that script
//	json-keys.txt    the keys of all the JSON that it stored or printed there, with their types
//	open.txtar       a script that opens the stored files; it has the suites of write.txtar
//	options.txt      its commands and options
//	config-keys.txt  its keys of e2elit.toml
//	api/             its Go API, which internal/testkit/goapi checks
//
// scripts/pin-release.sh records all but the two scripts. The recorded files never change afterwards.

func forEachRelease(t *testing.T, check func(t *testing.T, folder string)) {
	t.Parallel()
	parent, err := filepath.Abs("testdata/released")
	must(t, err)
	releases, err := os.ReadDir(parent)
	must(t, err)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { check(t, filepath.Join(parent, release.Name())) })
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// missingLines returns the lines of a recorded file that are not among today's.
func missingLines(t *testing.T, file string, today []string) []string {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	recorded := strings.Split(strings.TrimSpace(string(text)), "\n")
	return slices.DeleteFunc(recorded, func(line string) bool { return slices.Contains(today, line) })
}

func TestReleasedOptionsExist(t *testing.T) {
	forEachRelease(t, func(t *testing.T, folder string) {
		for _, line := range missingLines(t, filepath.Join(folder, "options.txt"), listOptions()) {
			t.Errorf("no longer accepted: %s", line)
		}
	})
}

// configKeys returns the names and types in the table of a docs/reference/options.md, which is generated from the code.
func configKeys(t *testing.T, reference string) (keys []string) {
	t.Helper()
	page, err := os.ReadFile(reference)
	must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## e2elit.toml\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| (.+?) \\|").FindAllStringSubmatch(section, -1) {
		keys = append(keys, row[1]+": "+row[2])
	}
	return keys
}

func TestReleasedConfigKeysExist(t *testing.T) {
	forEachRelease(t, func(t *testing.T, folder string) {
		today := configKeys(t, "../../docs/reference/options.md")
		for _, line := range missingLines(t, filepath.Join(folder, "config-keys.txt"), today) {
			t.Errorf("e2elit.toml no longer has %s", line)
		}
	})
}

// writeScript returns the parameters that run a release's write.txtar. Its last command calls finish.
func writeScript(
	t *testing.T, folder string, finish func(ts *testscript.TestScript, keys []string), setups ...scriptSetup,
) testscript.Params {
	params := scriptParams(t, setups...)
	params.Files = []string{filepath.Join(folder, "write.txtar")}
	params.Cmds["finish"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		finish(ts, jsonKeysIn(ts, "stored", "printed"))
	}
	return params
}

// The script that was written for a release gives the same exit statuses today, and all of the release's JSON keys.
func TestReleasedJSONKeysExist(t *testing.T) {
	forEachRelease(t, func(t *testing.T, folder string) {
		testscript.Run(t, writeScript(t, folder, func(ts *testscript.TestScript, keys []string) {
			if missing := missingLines(t, filepath.Join(folder, "json-keys.txt"), keys); len(missing) > 0 {
				ts.Fatalf("no longer written:\n%s", strings.Join(missing, "\n"))
			}
		}))
	})
}

func TestReleasedFilesOpenWhole(t *testing.T) {
	forEachRelease(t, func(t *testing.T, folder string) {
		suites, err := txtar.ParseFile(filepath.Join(folder, "write.txtar"))
		must(t, err)
		params := scriptParams(t, func(env *testscript.Env) error {
			if err := txtar.Write(suites, env.WorkDir); err != nil {
				return err
			}
			return os.CopyFS(filepath.Join(env.WorkDir, "stored"), os.DirFS(filepath.Join(folder, "stored")))
		})
		params.Files = []string{filepath.Join(folder, "open.txtar")}
		testscript.Run(t, params)
	})
}
