package features_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func Example() {
	requires, _ := features.Parse("linux && (gpu || arch-{{x86.*}})")
	fmt.Println(requires.Eval(features.NewSet("linux", "cpu", "arch-x86_64")))

	// A build machine cannot know what devices there will be.
	truth, _ := requires.EvalPartial(features.NewSet("linux"), func(name string) bool { return name != "linux" })
	fmt.Println(truth == features.Unknown)
	// Output:
	// true <nil>
	// true
}

func TestEval(t *testing.T) {
	available := features.NewSet("a", "c++17", "v1.2", "target=x86-linux", "in", "not", "1")
	for text, want := range map[string]bool{
		"true":                       true,
		"false":                      false,
		"A":                          false,
		"!!a":                        true,
		"a || b && b":                true,
		"(a || b) && b":              false,
		"c++17&&v1.2":                true,
		"v1x2":                       false,
		"in && not && 1":             true,
		"nil":                        false,
		"V":                          false,
		"target={{.*}}-linux":        true,
		"{{x86}}":                    false,
		"target={{(?!arm).*}}":       true,
		"{{b|a}}":                    true,
		"v1.{{3|a}}":                 false,
		"{{t.u}}e":                   true,
		`{{(?P<x>c)}}++{{\d{,2}\Z}}`: true,
	} {
		e, err := features.Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got, err := e.Eval(available); got != want || err != nil {
			t.Errorf("%s is %v (%v)", text, got, err)
		}
	}
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "expected a feature name",
		"a &&":                           "at the end",
		"a b":                            `expected '&&' or '||' at "b"`,
		"a & b":                          `at "& b"`,
		"a:b":                            "names are made of",
		"(a":                             "never closed",
		"a)":                             "has no '('",
		"()":                             "expected a feature name",
		"a (b)":                          "expected '&&'",
		"{{[}}":                          "invalid regular expression",
		strings.Repeat("(", 1e6):         "limits",
		strings.Repeat("a||", 2e4) + "a": "limits",
	} {
		if _, err := features.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want %q", text, err, want)
		}
	}
}

func TestPositiveNames(t *testing.T) {
	for text, want := range map[string]string{
		"gpu":                       "gpu",
		"!gpu && gpu-intel-dg2":     "gpu-intel-dg2",
		"!(a || !b) && c":           "b c",
		"!!a || !(b && (c || !d))":  "a d",
		"!arch-{{(x|y)!}} || cpu":   "cpu",
		"(!(a)) && {{[)]}} && !(a)": "{{[)]}}",
	} {
		e, err := features.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(e.PositiveNames(), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// drawExpr returns an expression with its value by the truth tables, in which False < Unknown < True.
func drawExpr(t *rapid.T, depth int) (string, features.Truth) {
	choice := rapid.IntRange(0, min(5, 2+3*depth)).Draw(t, "choice")
	if choice <= 2 {
		return []string{"no", "maybe", "yes"}[choice], features.Truth(choice)
	}
	left, l := drawExpr(t, depth-1)
	if choice == 3 {
		return "!" + left, features.True - l
	}
	right, r := drawExpr(t, depth-1)
	if choice == 4 {
		return "(" + left + " && " + right + ")", min(l, r)
	}
	return "(" + left + "||" + right + ")", max(l, r)
}

func TestThreeValuedLogic(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		text, want := drawExpr(t, 5)
		e, err := features.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		isUnknown := func(name string) bool { return name == "maybe" }
		if got, _ := e.EvalPartial(features.NewSet("yes"), isUnknown); got != want {
			t.Fatalf("%s is %v, want %v", text, got, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a && !(b || {{c.*}})", "((", "a{{}}}}", "!"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := features.Parse(text)
		negation, negationErr := features.Parse("!(" + text + ")")
		if err != nil || negationErr != nil {
			return
		}
		value, err := e.Eval(features.NewSet("a"))
		if opposite, _ := negation.Eval(features.NewSet("a")); err == nil && opposite == value {
			t.Errorf("%q and its negation are both %v", text, value)
		}
	})
}
