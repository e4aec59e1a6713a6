package migrate

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

var (
	catalog = devices.NewCatalog()
	parser  = directives.NewParser(directives.RunIf)
)

type failer interface{ Fatalf(string, ...any) }

func stepsOf(t failer, text string) []*runline.Step {
	file, err := parser.Parse("a.cpp", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return runline.Steps(runline.Lines(file), nil)
}

func fix(t failer, text string) (fixed string, obstacles []string) {
	uses, edits := Plan(stepsOf(t, text), catalog)
	for _, use := range uses {
		if use.Obstacle != nil {
			obstacles = append(obstacles, use.Obstacle.Error())
		}
	}
	return string(runline.Apply([]byte(text), edits)), obstacles
}

var shorthand = strings.NewReplacer(
	"T=", "-fsycl-targets=",
	"XB", "-Xsycl-target-backend",
	"GEN", "spir64_gen",
	"@", "intel_gpu_",
)

// oneLiners are also given to the real compiler.
var oneLiners = [][2]string{
	{`T=GEN -Xs "-device pvc"`, `T=@pvc`},
	{`T=GEN XB=GEN "-device 12.60.7"`, `T=@12_60_7`},
	{`T=GEN XB '-device acm-g10,PVC,dg2-g10' -O1`, `T=@acm_g10,@pvc -O1`},
	{`XB=GEN "-device dg2" "T=spir64,GEN-unknown-unknown"`, `"T=spir64,@acm_g10,@acm_g11,@acm_g12"`},
	{`T=GEN XB=GEN "-device pvc -options -cl-mad-enable"`, `T=@pvc XB=@pvc "-options -cl-mad-enable"`},
	{`T=GEN XB "-revision_id 3 -device pvc"`, `T=@pvc XB "-revision_id 3"`},
	{
		`T=GEN XB "-q -device pvc,dg1 -options '-a -b'"`,
		`T=@pvc,@dg1 XB=@pvc "-q -options '-a -b'" XB=@dg1 "-q -options '-a -b'"`,
	},
	{`T=GEN -Xs '-device tgllp,dg1 -options "-a -b"'`, `T=@tgllp,@dg1 -Xs '-options "-a -b"'`},
	{
		`T=spir64_x86_64,GEN XB=spir64_x86_64 -march=avx2 XB=GEN "-device bmg-g21" XB=GEN -q`,
		`T=spir64_x86_64,@bmg_g21 XB=spir64_x86_64 -march=avx2 XB=@bmg_g21 -q`,
	},
	{
		`T=GEN -Xs "-device skl,dg1" -Xsycl-target-linker=GEN -q`,
		`T=@skl,@dg1 -Xsycl-target-linker=@skl -q -Xsycl-target-linker=@dg1 -q`,
	},
	{
		`T=GEN -Xs "-device dg1" -Xspirv-translator=GEN -DMARK -Xdevice-post-link=GEN -DMARK`,
		`T=@dg1 -Xspirv-translator=@dg1 -DMARK -Xdevice-post-link=@dg1 -DMARK`,
	},
	{`T=GEN -Xs "-device dg1" -Xsycl-target-frontend -DMARK`, `T=@dg1 -Xsycl-target-frontend -DMARK`},
	{`T=@pvc,GEN XB=GEN "-device dg1"`, `T=@pvc,@dg1`},
	{`T=GEN XB=GEN "-device *"`, `T=%{gpu_aot_target}`},
	{`T=spir64,GEN XB=GEN %gpu_aot_target_opts`, `T=spir64,%{gpu_aot_target}`},
	{`T=GEN XB=GEN "-device '*' -q"`, `T=%{gpu_aot_target} -Xs "-q"`},
}

func TestFixes(t *testing.T) {
	cases := [][2]string{
		{
			"// DEFINE: %{a} = T=GEN -Xs \"-q  \\\n// DEFINE:   -r -device pvc\" %s\n// RUN: cc %{a}",
			"// DEFINE: %{a} = T=@pvc -Xs \"-q -r\"\\\n// DEFINE: %s\n// RUN: cc %{a}",
		},
		{
			"// RUN: cc T=GEN \\\n// RUN:   XB=GEN \\\n// RUN:   \"-device pvc\" %s\n",
			"// RUN: cc T=@pvc \\\n// RUN:   %s\n",
		},
		{"// RUN: cc T=GEN %s  \\\r\n// RUN:   -Xs \"-device pvc\"", "// RUN: cc T=@pvc %s"},
		{"// RUN: cc T=GEN -Xs \"-device \\\n// RUN: pvc -q\" %s\n", "// RUN: cc T=@pvc -Xs \"-q\"\\\n// RUN: %s\n"},
		{
			"\uFEFF// RUN: cc T=GEN \\\n// REQUIRES: gpu\n// RUN: -Xs \"-device pvc\"\n// spir64_gen \xff\n",
			"\uFEFF// RUN: cc T=@pvc\n// REQUIRES: gpu\n// spir64_gen \xff\n",
		},
		{
			"// RUN: cc %if linux %{ T=GEN XB=GEN \"-device pvc\" %} %else %{T=GEN -Xs \"-device dg1\"%}",
			"// RUN: cc %if linux %{ T=@pvc %} %else %{T=@dg1%}",
		},
		{"// RUN-IF: ocloc, cc T=GEN -Xs \"-device pvc\" %s", "// RUN-IF: ocloc, cc T=@pvc %s"},
		{
			"// DEFINE: %{aot} = T=GEN \\\n// DEFINE:   -Xs \"-device pvc\"\n// RUN: cc %{aot}\n// RUN: cc %{aot} -g",
			"// DEFINE: %{aot} = T=@pvc\n// RUN: cc %{aot}\n// RUN: cc %{aot} -g",
		},
		{
			"// RUN: cc T=GEN -c -o %t.o\n// RUN: cc T=GEN XB=GEN %gpu_aot_target_opts %t.o",
			"// RUN: cc T=%{gpu_aot_target} -c -o %t.o\n// RUN: cc T=%{gpu_aot_target} %t.o",
		},
		{
			"// RUN: cc T=GEN -Xs '-device pvc' && cc T=GEN -Xs '-device pvc' -Wno-deprecated",
			"// RUN: cc T=@pvc && cc T=GEN -Xs '-device pvc' -Wno-deprecated",
		},
	}
	for _, c := range oneLiners {
		cases = append(cases, [2]string{"// RUN: cc " + c[0] + " %s\n", "// RUN: cc " + c[1] + " %s\n"})
	}
	for _, c := range cases {
		before, want := shorthand.Replace(c[0]), shorthand.Replace(c[1])
		if got, obstacles := fix(t, before); got != want {
			t.Errorf("%q\n got %q %q\nwant %q", before, got, obstacles, want)
		}
	}
}

func TestObstacles(t *testing.T) {
	for text, reason := range map[string]string{
		`cc T=GEN`:                                                                         "no -device",
		`cc T=GEN -Xs "-device gen12lp"`:                                                   "for -device gen12lp",
		`cc T=GEN -Xs "-device pvc,skl:tgllp"`:                                             "for -device skl:tgllp",
		`cc T=GEN -Xs "-device %arch"`:                                                     "substitution",
		`cc T=GEN -Xs -device -Xs pvc`:                                                     "exactly one -device",
		`cc T=GEN -Xs "-device pvc" -Xs "-device dg1"`:                                     "more than once",
		`cc T=GEN -Xs "-device pvc" -Wno-deprecated`:                                       "marked",
		`env A=1 not cc T=GEN -Xs "-device pvc"`:                                           "expected to fail",
		`cc T=spir64 T=GEN -Xs "-device pvc"`:                                              "several",
		`cc T=@pvc,GEN XB=GEN "-device 12.60.7"`:                                           "twice",
		`cc T=spir64,GEN XB=GEN "-device * -q"`:                                            "cannot be aimed",
		`cc T=GEN -Xs "-device pvc" -Xsycl-target-frontend=GEN -DA`:                        "silently drop",
		`%{build} XB=GEN "-device pvc"`:                                                    "no -fsycl-targets",
		`cc T=GEN -Xs "-device %if linux %{pvc%} %else %{dg1%}"`:                           "put together",
		`cc T=GEN %if linux %{-Xs "-device pvc"%} %else %{-Xs "-device dg1"%}`:             "needs other targets",
		"cc T=GEN -c -Wno-deprecated\nRUN: cc T=GEN -Xs '-device pvc' %t.o":                "share objects",
		"cc T=GEN -c\nRUN: cc T=GEN -Xs '-device pvc' a.o; cc T=GEN -Xs '-device dg1' a.o": "different devices",
		"true\nDEFINE: %{t} = T=GEN\nRUN: cc %{t} -Xs '-device pvc'\nRUN: cc %{t}":         "needs other targets",
	} {
		text = "RUN: " + shorthand.Replace(text)
		if got, obstacles := fix(t, text); got != text || !strings.Contains(strings.Join(obstacles, "\n"), reason) {
			t.Errorf("%q became %q, with the obstacles %q; want %q", text, got, obstacles, reason)
		}
	}
}

func TestCatalogOfTheSuiteGivesTargets(t *testing.T) {
	own := devices.NewCatalog()
	own.Aliases["intel_gpu_next"] = []string{"intel_gpu_40_0_0"}
	if got, err := targetsFor("next,40.0.0", own); err != nil || !slices.Equal(got, []string{"intel_gpu_next"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// layOut writes words as a directive, with any blanks and continuations between them.
func layOut(t *rapid.T, keyword, words, ending string) string {
	text := "// " + keyword
	for _, word := range stepsOf(t, "RUN:"+words)[0].Commands[0].Words {
		next := `\` + ending + "// " + keyword
		gaps := []string{" ", " ", "\t ", " " + next, next + " ", "  " + next + "   "}
		text += rapid.SampledFrom(gaps).Draw(t, "gap") + word.Raw
	}
	return text
}

func arguments(t failer, text string) (all []string) {
	for _, step := range stepsOf(t, text) {
		for _, command := range step.Commands {
			for _, word := range command.Words {
				all = append(all, word.Raw)
			}
		}
	}
	return all
}

func TestAnyLayoutGivesTheSameCommandsOnce(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		head := rapid.SampledFrom([]string{"", "\uFEFF// spir64_gen" + ending}).Draw(t, "head")
		tail := rapid.SampledFrom([]string{"", ending, ending + "int x; // -device pvc \xff"}).Draw(t, "tail")
		c := rapid.SampledFrom(oneLiners).Draw(t, "case")
		rest := rapid.SampledFrom([]string{"", " %s -o %t"}).Draw(t, "rest")
		script := layOut(t, directives.Run, "cc "+shorthand.Replace(c[0])+rest, ending)
		if rapid.Bool().Draw(t, "defined") {
			script = layOut(t, directives.Define, "%{a} = "+shorthand.Replace(c[0]), ending)
			script += ending + "// RUN: cc %{a}" + rest
		}
		fixed, _ := fix(t, head+script+tail)
		want := arguments(t, "RUN: cc "+shorthand.Replace(c[1])+rest)
		if got := arguments(t, fixed); !slices.Equal(got, want) {
			t.Fatalf("%q has the words %q, want %q", fixed, got, want)
		}
		sameEnds := strings.HasPrefix(fixed, head+"// ") && strings.HasSuffix(fixed, tail)
		sameLineEndings := strings.Count(fixed, "\n") == strings.Count(fixed, ending) &&
			strings.Count(fixed, "\r") == strings.Count(fixed, "\r\n")
		addedNewline := tail == "" && strings.HasSuffix(fixed, "\n")
		if !sameEnds || !sameLineEndings || addedNewline {
			t.Fatalf("other bytes changed: %q", fixed)
		}
		if again, _ := fix(t, fixed); again != fixed {
			t.Fatalf("a second fix turns %q into %q", fixed, again)
		}
	})
}
