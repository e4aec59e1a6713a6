package migrate

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// forTheRun expands the substitutions that stand for the architectures of a run.
var forTheRun = strings.NewReplacer(
	targetflags.RunTargets, "intel_gpu_dg1,intel_gpu_lnl_m",
	targetflags.RunDevices, `"-device dg1,lnl_m"`,
	"*", "dg1,lnl_m",
)

// toolArguments is what the compiler would hand to its tools.
type toolArguments struct {
	ocloc map[string][]string // the other options, by architecture
	marks int                 // the commands that have -DMARK
}

func askCompiler(t *testing.T, line string) toolArguments {
	t.Helper()
	root := testenv.Toolchain(t)
	source := filepath.Join(t.TempDir(), "a.cpp")
	arguments, err := words.Split(forTheRun.Replace(line))
	if err == nil {
		err = os.WriteFile(source, []byte("int main() {}"), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(testenv.Program(t, "icpx"), append(arguments, "-fsycl", "-###", source)...)
	command.Env = append(os.Environ(), "LD_LIBRARY_PATH="+filepath.Join(root, "lib"), "TMPDIR="+filepath.Dir(source))
	out, err := command.CombinedOutput()
	if err != nil || strings.Contains(string(out), ": error: ") {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	r := toolArguments{ocloc: map[string][]string{}}
	for call := range strings.Lines(string(out)) {
		if strings.Contains(call, `"-D" "MARK"`) || strings.Contains(call, `"-DMARK"`) {
			r.marks++
		}
		if _, tail, isOcloc := strings.Cut(call, `"-spirv_input"`); isOcloc {
			r.addCall(t, tail)
		}
	}
	return r
}

func (r toolArguments) addCall(t *testing.T, tail string) {
	t.Helper()
	options, err := words.Split(tail)
	if err != nil {
		t.Fatal(err)
	}
	// The driver itself adds a register mode that is addressed to PVC, whichever way PVC is named.
	if at := slices.Index(options, "-device_options"); at >= 0 {
		options = slices.Delete(options, at, at+3)
	}
	at := slices.Index(options, "-device")
	list := options[at+1]
	options = slices.Delete(options, at, at+2)
	for device := range strings.SplitSeq(list, ",") {
		name := catalog.Canonical(targetflags.TargetOf(device))
		architectures := []string{name}
		if members := catalog.Groups[name]; members != nil {
			architectures = members
		}
		for _, architecture := range architectures {
			r.ocloc[architecture] = options
		}
	}
}

func TestFixedLinesReachTheSameDevicesAndOptions(t *testing.T) {
	for _, c := range oneLiners {
		line := shorthand.Replace(c[0])
		fixed, _ := fix(t, "RUN: "+line)
		fixed = strings.TrimPrefix(fixed, "RUN: ")
		before, after := askCompiler(t, line), askCompiler(t, fixed)
		if strings.Contains(fixed, "spir64_gen") || len(before.ocloc) == 0 || !reflect.DeepEqual(before, after) {
			t.Errorf("%s gives %v\n%s gives %v", line, before, fixed, after)
		}
	}
}

func TestEverySpellingReachesItsArchitecture(t *testing.T) {
	const header = "include/sycl/ext/oneapi/experimental/device_architecture.def"
	known, err := os.ReadFile(filepath.Join(testenv.Toolchain(t), header))
	if err != nil {
		t.Fatal(err)
	}
	// One call takes one spelling of each architecture that this compiler has.
	for round := range 5 {
		var list, want []string
		for _, canonical := range slices.Sorted(maps.Keys(catalog.Aliases)) {
			names := append([]string{canonical}, catalog.Aliases[canonical]...)
			if round < len(names) && strings.Contains(string(known), "("+names[round]+",") {
				list = append(list, strings.TrimPrefix(names[round], devices.IntelGPUPrefix))
				want = append(want, canonical)
			}
		}
		fixed, _ := fix(t, `RUN: -fsycl-targets=spir64_gen -Xs "-device `+strings.Join(list, ",")+`"`)
		got := slices.Sorted(maps.Keys(askCompiler(t, strings.TrimPrefix(fixed, "RUN: ")).ocloc))
		if !slices.Equal(got, want) {
			t.Errorf("%s reaches %q, want %q", fixed, got, want)
		}
	}
}
