//go:build unix

package forkserver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

const (
	core        = "#include <sycl/core.hpp>\n"
	local       = "#include \"h.hpp\"\n"
	redirected  = "#include \"DIR/h.hpp\"\n"
	far         = "#include \"far.h\"\n"
	inRawString = "auto s = R\"(\n" + local + ")\";\n"
	guarded     = "#ifndef COMMON_H\n#define COMMON_H\n"
	comments    = "// RUN: a \\\n// RUN: b\n/* c */\n"
)

// split writes a source and some files beside it, and reads the source. DIR stands for their folder in the result.
func split(t testing.TB, text string, files ...string) (source, error) {
	t.Helper()
	dir := filepath.ToSlash(t.TempDir())
	files = append(files, "a.cpp", text, "user/mine.h", "", "inner.h", guarded+core)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := readSource(&Pass{Source: dir + "/a.cpp", Flags: []string{"-I", dir + "/user", "-D", "GIVEN_H=1"}})
	got.rest = strings.TrimPrefix(strings.ReplaceAll(got.rest, dir, "DIR"), "#line 1 \"DIR/a.cpp\"\n")
	return got, err
}

func TestSplit(t *testing.T) {
	for _, c := range []struct{ text, header, prefix, rest string }{
		{text: comments + core + "int x;\n", prefix: core, rest: comments + "\nint x;\n"},
		{
			text:   "\ufeff#define A 1\r\n# include <map> // why\r\n" + core + core,
			prefix: "#define A 1\n#include <map>\n" + core, rest: "\n\n\n" + core,
		},
		{local, "#pragma once\n#include <map>\n" + core, "#include <map>\n" + core, redirected},
		{local, "#ifndef A_HPP\n#define A_HPP\n#define B\n" + core, "#define B\n" + core, redirected},
		{text: core + inRawString, prefix: core, rest: "\n" + inRawString},
		{text: core + local + far, prefix: core, rest: "\n" + redirected + far},
	} {
		got, err := split(t, c.text, "h.hpp", c.header)
		if want := (source{c.prefix, c.rest}); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", c.text, got, err, want)
		}
	}
}

func TestSourcesThatCannotBeSplit(t *testing.T) {
	for _, c := range []struct{ why, text, header string }{
		{"code comes first", "int x;\n" + core, ""},
		{"a condition comes first", "#if 0\n" + core + "#endif\n", ""},
		{"the comment goes on", "// a \\\n" + core, ""},
		{"the comment goes on after spaces", "// a \\ \n" + core, ""},
		{"the macro goes on", "#define A \\\n" + core, ""},
		{"a comment opens in the macro", "#define A /*\n" + core + "*/\n", ""},
		{"the header is the user's", "#include <mine.h>\n" + core, ""},
		{"the guard is already defined", local, "#ifndef GIVEN_H\n#define GIVEN_H\n" + core},
		{"the macro has no name", "#define\n" + core, ""},
		{"two headers have one guard", local, guarded + "#include \"inner.h\"\n"},
		{"it is no guard", local, "#ifndef NDEBUG\n#define NDEBUG\n" + core},
		{"the header would see the macro when it is read again", local, "#include <cassert>\n#define NDEBUG\n" + core},
		{"the header may have no guard", local, "#include <table.def>\n" + core},
		{"the header includes itself", local, local},
		{"the last line has no end", core + "int x;", ""},
		{"the name is computed", core + "#include NAME\n", ""},
		{"it asks about a local header", core + "#if __has_include(\"h.hpp\")\n#endif\n", ""},
		{"it embeds", core + "#embed \"h.hpp\"\n", ""},
		{"it comes after a raw string", core + "auto s = R\"()\";\n" + local, ""},
		{"it is too large", core + strings.Repeat("\n", mainFileSize), ""},
	} {
		if got, err := split(t, c.text, "h.hpp", c.header); err == nil {
			t.Errorf("%s, but the prefix is %q", c.why, got.prefix)
		}
	}
}

func TestSplitKeepsEveryLineInPlace(t *testing.T) {
	lines := []string{
		core, core, "#include <map>\n", "#define A 1\n", "\n", "\r\n", "// c\n", "// c \\\n",
		"/* c\n", "*/\n", "int x;\n", "  #define B\r\n", "#pragma once\n",
	}
	testenv.Property(t, func(r *rapid.T) {
		original := rapid.SliceOf(rapid.SampledFrom(lines)).Draw(r, "lines")
		got, err := split(t, strings.Join(original, ""))
		if err != nil {
			return
		}
		var taken []string
		rest := strings.SplitAfter(got.rest, "\n")
		for i, line := range original {
			if rest[i] != line && strings.TrimSpace(rest[i]) == "" {
				taken = append(taken, strings.TrimSpace(line)+"\n")
			} else if rest[i] != line {
				r.Fatalf("line %d has become %q", i+1, rest[i])
			}
		}
		if strings.Join(taken, "") != got.prefix {
			r.Fatalf("the lines %q were taken, but the prefix is %q", taken, got.prefix)
		}
	})
}

func TestMacrosOfThePrefixStayOutOfTheIntegrationHeader(t *testing.T) {
	const header = "// generated\n#include <a.hpp>\n\nclass Kernel;\n#undef B\n"
	want := "#include <a.hpp>\n#define Kern\n"
	if got, err := hostPrefix(header, "#define Kern\n"); got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if got, err := hostPrefix(header, "#define Kernel Other\n"); err == nil {
		t.Errorf("got %q", got)
	}
}

func TestRelativeFoldersAreNotForked(t *testing.T) {
	for flags, isRefused := range map[string]bool{
		"-I a": true, "-Ia": true, "-cxx-isystem .": true, "-I /a -I/b -cxx-isystem /c": false,
	} {
		pass := Pass{Flags: strings.Fields("-cc1 -emit-obj " + flags)}
		if err := pass.check(); (err != nil) != isRefused {
			t.Errorf("%s: %v", flags, err)
		}
	}
}
