package revision

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func read(t *testing.T, config, format string) Revision {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{ConfigName: config, "format.py": format} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return Read(dir)
}

const upstreamFormat = "class SYCLEndToEndTest:\n    key = '%{build}'\n"

func TestNames(t *testing.T) {
	config := `
config.available_features.add("plain")  # config.available_features.add("in-comment")
config.available_features.add(
    'wrapped'
)
"""config.available_features.add("in-docstring")"""
features.add("plus-" + name)
features.add(f"field-{major}.{minor}")
features.add("percent-%d" % 3)
features.add(f"{anything}")
config.sycl_dev_features[device].discard("dropped")
if "only-read" in config.available_features:
    config.substitutions.append(("%fp-model-", "#%s"))
`
	for name, lineEnd := range map[string]string{"LF": "\n", "CRLF": "\r\n", "CR": "\r"} {
		got := read(t, strings.ReplaceAll(config, "\n", lineEnd), upstreamFormat)
		want := []string{"dropped", "field-*", "percent-*", "plain", "plus-*", "wrapped"}
		if !slices.Equal(got.Features, want) {
			t.Errorf("%s: the features are %q, want %q", name, got.Features, want)
		}
		if want := []string{"%fp-model-", "%{build}"}; !slices.Equal(got.Substitutions, want) {
			t.Errorf("%s: the substitutions are %q, want %q", name, got.Substitutions, want)
		}
		if !slices.Contains(got.Strings, "only-read") || slices.Contains(got.Strings, "in-comment") {
			t.Errorf("%s: the strings are %q", name, got.Strings)
		}
	}
}

func TestBeforeAOTTarget(t *testing.T) {
	for _, c := range []struct {
		config, format string
		want           bool
	}{
		{"x = config.gpu_aot_target_opts", "", true},
		{"x = config.gpu_aot_target_opts # soon gpu_aot_target", "", true},
		{"", "triple = 'spir64_gen'", true},
		{"x = config.gpu_aot_target_opts + config.gpu_aot_target", "", false},
		{"x = config.gpu_aot_target_opts", "key = '%{gpu_aot_target}'", false},
		{"", "", false},
	} {
		if got := read(t, c.config, upstreamFormat+c.format).BeforeAOTTarget; got != c.want {
			t.Errorf("lit.cfg.py %q and format.py %q: BeforeAOTTarget is %t", c.config, c.format, got)
		}
	}
}

func TestOtherSuitesHaveNoRevision(t *testing.T) {
	if got := read(t, `features.add("x")`, "class Other: pass"); !reflect.DeepEqual(got, Revision{}) {
		t.Errorf("got %+v", got)
	}
}

func TestScanFindsEveryLiteral(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("a#'\"\\ \n")))).Draw(t, "texts")
		var source strings.Builder
		var want []string
		for _, text := range texts {
			literal := strconv.Quote(text)
			source.WriteString("x = " + literal + " # it's " + literal + "\n")
			want = append(want, literal[1:len(literal)-1])
		}
		if got := scanPython(source.String()).strings; !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestNamesThatAreAddedIndirectly(t *testing.T) {
	got := read(t, `
optional = [
    ToolSubst("tool-a", unresolved="ignore"),
    ToolSubst("tool-b"),
]
others = ["not-added"]
for tool in optional:
    config.available_features.add(tool.key)
for name, flag in (("pair-a", "-fa"), ("pair-b", "-fb")):
    if mode == "compared":
        config.available_features.add(name)
def probe(feature, options):
    config.available_features.add(feature)
probe("probed", ["-x"])
config.available_features.update(["many-a", "many-b"])
config.available_features |= {"merged"}
features.add("yes" if mode == "other" else "no")
features.add(kind.replace("old", "new"))
families = {"gpu-intel-new": {"intel_gpu_new"}}
targets = {"target-new": "new64"}
prefixes = ["arch-amd_gpu_", "target-", "target-all"]
config.substitutions.append((r"%\{escaped\}", "%if"))
`, upstreamFormat)
	want := []string{
		"any-target-is-new", "arch-intel_gpu_new", "gpu-intel-new", "many-a", "many-b", "merged", "no",
		"pair-a", "pair-b", "probed", "target-new", "tool-a", "tool-b", "yes",
	}
	if !slices.Equal(got.PossibleFeatures, want) {
		t.Errorf("the features are %q, want %q", got.PossibleFeatures, want)
	}
	if want := []string{"%{build}", "%{escaped}"}; !slices.Equal(got.Substitutions, want) {
		t.Errorf("the substitutions are %q, want %q", got.Substitutions, want)
	}
}

func TestNamesThatAreAddedThroughAnAlias(t *testing.T) {
	got := read(t, `
avail = config.available_features  # for short
avail.add("one")
avail |= {"two"}
own = config.sycl_dev_features[device]
if new: own.update(["three"])
unavail.add("no")
other.avail.add("no")
`, upstreamFormat)
	if want := []string{"one", "three", "two"}; !slices.Equal(got.PossibleFeatures, want) {
		t.Errorf("the features are %q, want %q", got.PossibleFeatures, want)
	}
}
