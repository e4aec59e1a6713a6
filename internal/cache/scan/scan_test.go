package scan

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"

	"pgregory.net/rapid"
)

func TestSource(t *testing.T) {
	const computedProbe = "__has_include is not followed by a plain file name"
	const quotedProbe = "a macro has __has_include with a quoted name, whose folder depends on where it is used"
	quoted := []Name{{"a.h", true}}
	angled := []Name{{"a.h", false}}
	for text, want := range map[string]Result{
		`#include "a.h"`: {Includes: quoted},
		"\uFEFF # /* why */ include_next<a.h>\r\n":               {Includes: angled},
		"%:inc\\ \r\nlude <a.h>":                                 {Includes: angled},
		"/* two\nlines */ #include <a.h>":                        {Includes: angled},
		"#error don't\n#include <a.h>":                           {Includes: angled},
		"int n = 1'0; char c = '\"';\n#import <a.h>":             {Includes: angled},
		"auto s = R\"x(\" /* )\" )x\";\n#include <a.h>":          {Includes: angled},
		"#include <a//b.h>":                                      {Includes: []Name{{"a//b.h", false}}},
		"#include NAME":                                          {Computed: true},
		"// __TIME__ \\\n#include <a.h>\n\"__DATE__\" __TIME__X": {},

		`#if __has_include ( "a.h" )`: {Probes: quoted},
		"#if defined(__has_include) && defined __has_include_next && __has_include_next(<a.h>)": {Probes: angled},
		"#ifndef __has_include\n#define __has_include(x) 0\n#endif __has_include":               {},

		"#define HAVE __has_include(<a.h>)": {Probes: angled},
		`#define HAVE __has_include("a.h")`: {Obstacle: quotedProbe},
		"#define HAS __has_include\n(":      {Obstacle: computedProbe},

		"#embed <a.h> limit(1)":               {Embeds: angled},
		"#embed NAME":                         {Obstacle: "#embed is not followed by a plain file name"},
		"asm(\".INC\"\n\"BIN \\\"a.h\\\"\");": {Embeds: angled},
		`asm(R"(.incbin "a.h")");`:            {Embeds: angled},
		`asm(".incbin \"" NAME "\"");`:        {Obstacle: computedIncbin},
		`asm(".incbin \"a" SUFFIX "\"");`:     {Obstacle: computedIncbin},
		`asm(STRING(.incbin "a.h"));`:         {Obstacle: bareIncbin},
		`asm("nop\n.include \"a.s\"");`:       {Obstacle: "a string holds the assembler's .include"},
		`puts("a.include or a.inc");`:         {},

		`asm(DIRECTIVE(IncBin) " \"a.h\"");`:         {Obstacle: bareIncbin},
		`asm(DOT "incbin \"a.h\"");`:                 {Obstacle: bareIncbin},
		`#if CAT(__has_, include)("a.h")`:            {Pieces: []string{"__has_", "include"}},
		"#define HAS(a) __has_##a":                   {Pieces: []string{"__has_"}},
		"#define HAS (a)\nint s;":                    {Pieces: []string{"a"}},
		"#define TRY { auto s = f(); a[i] = *m; }":   {},
		"#if CAT(1 + __has_, include + 1)":           {Pieces: []string{"__has_", "include"}},
		"#define TRAIT(x) struct __has_##x {};":      {},
		"#if __has_builtin(z) || __has_extension(y)": {},

		"__TIM\\\nE__":                      {Obstacle: "the code names __TIME__, whose value depends on the clock"},
		"??=include <a.h>":                  {Obstacle: "the text holds ??= or ??/, which may be a trigraph"},
		`#pragma GCC dependency "a.h"`:      {Obstacle: usesDependency},
		`_Pragma("GCC dependency \"a.h\"")`: {Obstacle: usesDependency},
	} {
		if got := Source([]byte(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestIncludeIsFoundAmongAnyCode(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		`"/*"`, `'"'`, `'\''`, `"\\"`, "/* \" \n */", "// /*\n", "R\"(\"\n/*)\"",
		`u8R"a()")a"`, "1'000", "x", "\n", "#define A '\n", "/ *",
	})
	testenv.Property(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOf(pieces).Draw(t, "before"), " ")
		directive := "#include <a.h>"
		cut := rapid.IntRange(0, len(directive)).Draw(t, "cut")
		text := code + "\n" + directive[:cut] + "\\\n" + directive[cut:]
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))
		if got := Source([]byte(text)); !slices.Equal(got.Includes, []Name{{Path: "a.h"}}) {
			t.Fatalf("%q: %+v", text, got)
		}
	})
}

func TestPastedQueryIsNoticed(t *testing.T) {
	if SpellQuery([]string{"__has_", "in", "lude", "e", "bed"}) != nil {
		t.Error("pieces without a c or an m spell a query")
	}
	places := rapid.SampledFrom([]string{"#if CAT(%s, X)", "#elif %s", "#define P %s", "#define P(x, y) x ## %s"})
	testenv.Property(t, func(t *rapid.T) {
		rest := rapid.SampledFrom([]string{"__has_include", "__has_embed"}).Draw(t, "query")
		var pieces []string
		for longest := len(rest) - 1; rest != ""; longest = len(rest) {
			length := rapid.IntRange(1, longest).Draw(t, "length")
			line := strings.Replace(places.Draw(t, "place"), "%s", rest[:length], 1)
			pieces = append(pieces, Source([]byte(line)).Pieces...)
			rest = rest[length:]
		}
		if SpellQuery(pieces) == nil {
			t.Fatalf("%q are not enough", pieces)
		}
	})
}

func FuzzSource(f *testing.F) {
	f.Add("#if __has_include(<a>)\n#embed \"b\"\nasm(R\"(.incbin \"c\")\");")
	f.Fuzz(func(t *testing.T, text string) {
		result := Source([]byte(text))
		for _, name := range slices.Concat(result.Includes, result.Probes) {
			if strings.Contains(name.Path, "\n") {
				t.Errorf("the name %q spans lines", name.Path)
			}
		}
	})
}
