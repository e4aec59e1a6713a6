package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadFileErrorsSayWhereAndWhat(t *testing.T) {
	for text, want := range map[string]string{
		"name = 'a'\nsufixes = []":         `:2: unknown key "sufixes"; did you mean "suffixes"?`,
		"[lint]\ntimeout = 5":              `:2: unknown key "lint.timeout"; to set the suite's timeout, move it above`,
		"\n[lint]\ndisabled = []":          `:3: unknown key "lint.disabled"`,
		"\uFEFFsuffixes = '.cpp'":          ":1: suffixes must be a list of strings",
		"[[rules]]\ntimeout = 'long'":      ":2: rules.timeout must be a number",
		"name = 'a'\nname = 'b'":           ":2: key name is already defined",
		"[[rules]]\npaths = ['a[']":        `: rule 1: "a[" is not a valid glob`,
		"[groups]\ngpu = 0":                ": groups.gpu is 0",
		"[params]\nsycl_devices = ['cpu']": ": params.sycl_devices must be a string",
	} {
		path := filepath.Join(t.TempDir(), FileName)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(path); err == nil || !strings.HasPrefix(err.Error(), path+want) {
			t.Errorf("%q: got %v, want the path and %q", text, err, want)
		}
	}
}

func TestRuleGlobs(t *testing.T) {
	for _, c := range []struct {
		glob, path string
		want       bool
	}{
		{"a.cpp", "x/y/a.cpp", true},
		{"Basic", "x/Basic/y/a.cpp", true},
		{"Basic/", "Basic/a.cpp", true},
		{"Basic", "Basics/a.cpp", false},
		{"/a.cpp", "a.cpp", true},
		{"./a.cpp", "x/a.cpp", false},
		{"x/*.cpp", "x/y/a.cpp", false},
		{"x/**/*.{c,cpp}", "x/y/a.cpp", true},
	} {
		rule := Rule{Paths: []string{c.glob}}
		if got := rule.Matches(c.path); got != c.want {
			t.Errorf("%s on %s: got %v", c.glob, c.path, got)
		}
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	for _, key := range Keys() {
		if key.Doc == "" {
			t.Errorf("keyDocs lacks %s", key.Name)
		}
	}
	if len(keyDocs) > len(Keys()) {
		t.Error("keyDocs describes a key that does not exist")
	}
}
