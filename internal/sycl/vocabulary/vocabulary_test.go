package vocabulary

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func TestKnowsTheNamesInTheCompilersHeaders(t *testing.T) {
	v := New(sycl.NewProfile(config.SYCL{}), &config.File{})
	for prefix, header := range map[string]string{
		aspectPrefix:       "info/aspects.def",
		architecturePrefix: "ext/oneapi/experimental/device_architecture.def",
	} {
		text, err := os.ReadFile(filepath.Join(testenv.Toolchain(t), "include/sycl", header))
		if err != nil {
			t.Fatal(err)
		}
		matches := regexp.MustCompile(`(?m)^__SYCL_(?:ASPECT|ARCHITECTURE)\((\w+),`).FindAllSubmatch(text, -1)
		if len(matches) < 50 {
			t.Errorf("%s has only %d names", header, len(matches))
		}
		for _, m := range matches {
			if unknown := v.Check(prefix + string(m[1])); unknown != nil && string(m[1]) != "unknown" {
				t.Error(unknown.Message)
			}
		}
	}
}

var featureNames = []string{"a", "b", "c", "d"}

func drawExpr(t *rapid.T, depth int) string {
	not := rapid.SampledFrom([]string{"", "!"}).Draw(t, "not")
	if depth == 0 {
		return not + rapid.SampledFrom(append(featureNames, "true", "false")).Draw(t, "name")
	}
	operator := rapid.SampledFrom([]string{"&&", "||"}).Draw(t, "operator")
	return fmt.Sprint(not, "(", drawExpr(t, depth-1), operator, drawExpr(t, depth-1), ")")
}

func TestPossibleAgreesWithTryingEverySet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expr, err := features.Parse(drawExpr(t, rapid.IntRange(0, 3).Draw(t, "depth")))
		if err != nil {
			t.Fatal(err)
		}
		demand := Demand{expr, rapid.Bool().Draw(t, "holds")}
		want := false
		for bits := range 1 << len(featureNames) {
			set := features.NewSet()
			for i, name := range featureNames {
				if bits>>i&1 == 1 {
					set.Add(name)
				}
			}
			holds, _ := expr.Eval(set)
			want = want || holds == demand.Holds
		}
		if got := Possible(demand); got != want {
			t.Fatalf("%v: got %v", demand, got)
		}
	})
}
