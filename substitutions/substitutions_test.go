package substitutions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/substitutions"
)

func Example() {
	table := substitutions.NewTable([]substitutions.Entry{
		{Key: "%cxx", Value: "icpx %source"},
		{Key: "%source", Value: substitutions.Word("my tests/a.cpp")},
	})
	fmt.Println(table.Expand("%cxx %if linux %{-fPIC%} %else %{/LD%}", features.NewSet("linux")))
	// Output: icpx 'my tests/a.cpp' -fPIC <nil>
}

func newTable() *substitutions.Table {
	limit := 3
	table := substitutions.NewTable([]substitutions.Entry{
		{Key: "%early", Value: "%late"}, {Key: "%late", Value: "L"}, {Key: "%back", Value: "%early"},
		{Key: "%percent", Value: "%%late"}, {Key: "%literal", Value: `\1$1`}, {Key: "%iffy", Value: "I"},
		{Key: `%swap\((\w+),(?P<second>\w+)\)`, Value: `\g<second>\t\1`, Captures: true},
		{Key: "^start", Value: "wrong"}, {Key: "%loop", Value: "x%loop"}, {Key: "%cond", Value: "%if a %{A%}"},
		{Key: "%wide", Value: strings.Repeat("%wide", 2000)}, {Key: "%re(gex)", Value: strings.Repeat("%regex", 2000)},
		substitutions.Tool("opt", "/bin/opt"),
	})
	table.RecursionLimit = &limit
	return table
}

func TestExpand(t *testing.T) {
	for line, want := range map[string]string{
		"%early %back":            "L L",
		"%%late %percent %%%late": "%late %late %L",
		"%literal":                `\1$1`,
		"%swap(a,b)":              "b\ta",
		"start":                   "start",
		"%cond":                   "A",
		"%unknown %{unknown}":     "%unknown %{unknown}",
		"%if a %{%iffy%}":         "I",
		"opt -opt opt-2 a/opt opt.c <opt optx (opt)": "/bin/opt -opt opt-2 a/opt opt.c <opt optx (/bin/opt)",
		"%if b %{1%} %else %{%if a %{2%}%} 3":        "2 3",
		"%if b %{1%}":                                "",
		"a %} %else":                                 "a %} %else",
	} {
		if got, err := newTable().Expand(line, features.NewSet("a")); got != want || err != nil {
			t.Errorf("%q gives %q (%v), want %q", line, got, err, want)
		}
	}
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	for line, want := range map[string]string{
		"%loop":                          "after 3 rounds",
		"%wide":                          "passes the limit",
		"%regex":                         "passes the limit",
		"%T":                             "no longer supported",
		"%if a":                          "'%{' is missing",
		"%if a %{":                       "'%}' is missing",
		"%if a %{%} %else x":             "after %else",
		"%if b %{%if && %{%}%}":          "expected a feature name",
		"%if a %{%} %iface":              "neither",
		strings.Repeat("%if a %{", 1000): "nested",
	} {
		if _, err := newTable().Expand(line, features.NewSet("a")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v, want %q", line, err, want)
		}
	}
}

func TestDecideReplacesTheFeatures(t *testing.T) {
	table := newTable()
	table.Decide = func(condition *features.Expr) bool { return condition.String() == "{{b+}}" }
	got, err := table.Expand("%cond %if {{b+}} %{B%} %else %{C%}", features.NewSet("a"))
	if got != "B" || err != nil {
		t.Errorf("got %q (%v)", got, err)
	}
}

func TestDefinitions(t *testing.T) {
	table := substitutions.NewTable([]substitutions.Entry{{Key: "%{a}", Value: "1"}, {Key: "<%{part}>"}})
	for _, err := range []error{
		table.Define("%{a}", ""),
		table.Define("%{part}", ""),
		table.Redefine("%{part}", ""),
		table.Redefine("%{b}", ""),
	} {
		if err == nil {
			t.Error("a clash was accepted")
		}
	}
	if table.Define("%{b}", "%{a}") != nil || table.Redefine("%{a}", "2") != nil {
		t.Fatal("a good definition was refused")
	}
	if got, _ := table.Expand("%{b}", nil); got != "2" {
		t.Errorf("got %q", got)
	}
}

func TestAnyPathStaysOneWord(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		path := "/" + rapid.StringOf(rapid.SampledFrom([]rune(`at é'";&|<>*?[]%$#(`))).Draw(t, "name") + "x"
		table := substitutions.NewTable([]substitutions.Entry{
			{Key: "%s", Value: substitutions.Word(path)},
			{Key: "%t", Value: "wrong"},
		})
		text, err := table.Expand(`run %s -I%s.o "a %s" '%s b' "'" %s`, nil)
		if err != nil {
			t.Fatal(err)
		}
		line, err := shell.Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		want := []string{"run", path, "-I" + path + ".o", "a " + path, path + " b", "'", path}
		if !slices.Equal(line.Commands()[0], want) {
			t.Fatalf("%s is read as %q", text, line.Commands())
		}
	})
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"%if a %{%early%} %else %{%%%}", "%swap(a,b) opt", "%if a %{a%} %iface", "\uFDD1'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		got, err := newTable().Expand(line, features.NewSet("a"))
		plain := !strings.ContainsAny(line, "%\uFDD0\uFDD1") && !strings.Contains(line, "opt")
		if plain && utf8.ValidString(line) && (err != nil || got != strings.TrimSpace(line)) {
			t.Errorf("%q has no key, but gives %q (%v)", line, got, err)
		}
	})
}
