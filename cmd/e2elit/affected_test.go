//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

var affectedEdits = flag.Int("affected-edits", 30, "how many random edits the test of --affected-by makes")

func program(flags, code string) string {
	return "// RUN: %clangxx %s " + flags + " -o %t.out\n// RUN: %{run} %t.out\n" + code + "\n"
}

const (
	syclConfig = "name = \"s\"\nprofile = \"sycl\"\n[params]\nsycl_devices = \"opencl:cpu\"\n"
	returnsIt  = "int main() { return VALUE; }"
	absent     = "(absent)"
)

// versions has the contents that each file may have. With the first of each, every test passes.
var versions = map[string][]string{
	"suite/e2elit.toml":     {syclConfig, syclConfig + "cxx_flags = \"-DVALUE=1\"\n"},
	"suite/a/lit.local.cfg": {absent, "config.unsupported = True\n"},
	"suite/a/direct.cpp": {
		program("", "#include \"../common.hpp\"\n"+returnsIt), program("", "#include \"../other.hpp\"\n"+returnsIt),
	},
	"suite/a/searched.cpp": {program("-I %S/../../outside", "#include \"found.hpp\"\n"+returnsIt)},
	"suite/a/found.hpp":    {absent, "#define VALUE 1\n"}, // which hides the one outside
	"outside/found.hpp":    {"#define VALUE 0\n", "#define VALUE 1\n"},
	"suite/common.hpp":     {"#include \"deep/value.hpp\"\n", "#include \"other.hpp\"\n", "#error\n"},
	"suite/deep/value.hpp": {"#define VALUE 0\n", "#define VALUE 1\n", absent},
	"suite/other.hpp":      {"#define VALUE 0\n", "#define VALUE 1\n"},
	"suite/b/includes.cpp": {program("", "#include \"../a/direct.cpp\"")},
	"suite/b/uncached.cpp": {program("-MD -MF %t.d", "#include \"../common.hpp\"\n"+returnsIt)},
	"suite/b/optional.cpp": {program("", "int main() {\n#if __has_include(\"extra.hpp\")\nreturn 1;\n#endif\n}")},
	"suite/b/extra.hpp":    {absent, ""},
	"suite/b/opens.cpp": {program(`-DHERE='"%S"'`,
		"#include <stdio.h>\nint main() { return getc(fopen(HERE \"/Inputs/\" \"by\" \"te\", \"r\")) != 'y'; }")},
	"suite/b/Inputs/byte":     {"y", "n"},
	"suite/c/names.cpp":       {"// RUN: %{run} grep yes %S/../b/Inputs/data\n", "// RUN: %{run} false\n", absent},
	"suite/b/Inputs/data":     {"yes\n", "no\n", absent},
	"suite/c/script.cpp":      {"// RUN: %{run} sh %S/tools/first.sh\n"},
	"suite/c/tools/first.sh":  {". \"${0%/*}/../../second.sh\"\n", "exit 1\n"},
	"suite/second.sh":         {"! grep no \"${0%/*}\"/*.txt\n", "exit 1\n"},
	"suite/c/tools/some.txt":  {"yes\n", "no\n"},
	"suite/c/tool.cpp":        {"// RUN: %{run} helper\n"},
	"outside/bin/helper":      {"#!/bin/sh\n", "#!/bin/sh\nexit 1\n"},
	"suite/c/indirect.cpp":    {"// RUN: %{run} outer\n"},
	"outside/bin/outer":       {"#!/bin/sh\ninner\n"},
	"outside/bin/inner":       {"#!/bin/sh\n", "#!/bin/sh\nexit 1\n"},
	"suite/c/scans.cpp":       {"// RUN: %{run} sh -c '! grep -q \"} false\" %S/n*.cpp'\n"},
	"suite/c/Inputs/fresh.md": {absent, "text\n"},
}

// An editedSuite has two execution roots. One has only ever run the affected tests, as a developer's has.
type editedSuite struct {
	t        *testing.T
	dir      string
	compiler string
}

func (s editedSuite) write(name, text string) {
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(s.t, os.RemoveAll(path))
	if text != absent {
		must(s.t, os.WriteFile(path, []byte(text), 0o777))
	}
}

func (s editedSuite) run(root string, options ...string) (verdicts map[string]string) {
	cmd := exec.Command("e2elit", append(options, "suite", "-Ddpcpp_compiler="+s.compiler, "--exec-root", root,
		"--cache-dir", "cache", "--path", "outside/bin", "-o", "report.json")...)
	cmd.Dir = s.dir
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() > 1 {
		s.t.Fatalf("%s", output)
	}
	text, err := os.ReadFile(filepath.Join(s.dir, "report.json"))
	must(s.t, err)
	var report struct{ Tests []struct{ Name, Code string } }
	must(s.t, json.Unmarshal(text, &report))
	verdicts = map[string]string{}
	for _, test := range report.Tests {
		verdicts[test.Name] = test.Code
	}
	return verdicts
}

func TestAffectedTestsIncludeEveryChangedVerdict(t *testing.T) {
	t.Parallel()
	s := editedSuite{t, t.TempDir(), testenv.Program(t, "icpx")}
	names := slices.Sorted(maps.Keys(versions))
	for _, name := range names {
		s.write(name, versions[name][0])
	}
	editable := slices.DeleteFunc(names, func(name string) bool { return len(versions[name]) == 1 })
	s.run("affected")
	before := s.run("all")
	random := rand.New(rand.NewPCG(17, 1))
	current := map[string]int{}
	var edits []string
	var changed, chosen, total int
	for range *affectedEdits {
		name := editable[random.IntN(len(editable))]
		if broken := slices.Sorted(maps.Keys(current)); len(broken) > 2 { // or most tests would fail all the time
			name = broken[random.IntN(len(broken))]
		}
		if current[name] != 0 {
			delete(current, name)
		} else {
			current[name] = 1 + random.IntN(len(versions[name])-1)
		}
		s.write(name, versions[name][current[name]])
		edits = append(edits, fmt.Sprint(name, "=", current[name]))
		affected, after := s.run("affected", "--affected-by", name), s.run("all")
		for test, verdict := range after {
			if verdict == before[test] {
				continue
			}
			changed++
			if affected[test] != verdict {
				t.Fatalf("%s went from %s to %s, but is %q among the affected tests, after %s",
					test, before[test], verdict, affected[test], strings.Join(edits, " "))
			}
		}
		chosen += len(affected)
		total += len(after)
		before = after
	}
	t.Logf("%d verdicts changed; %d of %d tests were chosen", changed, chosen, total)
	if changed < *affectedEdits/2 || chosen > total/2 {
		t.Error("the edits changed too little, or too many tests were chosen, for this to show anything")
	}
}

func TestAHeaderMayAffectTestsThroughALibrary(t *testing.T) {
	t.Parallel()
	s := editedSuite{t, t.TempDir(), testenv.Program(t, "icpx")}
	s.write("suite/e2elit.toml", syclConfig)
	s.write("suite/includes.cpp", program("", "#include \"../outside/value.hpp\"\n"+returnsIt))
	s.write("suite/loads.cpp", program("", "int main() {}"))
	s.write("outside/value.hpp", "#define VALUE 0\n")
	s.write("lib/libloaded.so", "old")
	options := []string{"--env", "LD_LIBRARY_PATH=" + filepath.Join(s.dir, "lib") + ":" + testenv.Toolchain(t) + "/lib"}
	s.run("root", options...)
	options = append(options, "--affected-by", "outside/value.hpp")
	if chosen := s.run("root", options...); len(chosen) != 1 {
		t.Errorf("with the old library, these are chosen: %v", chosen)
	}
	s.write("lib/libloaded.so", "rebuilt")
	if chosen := s.run("root", options...); len(chosen) != 2 {
		t.Errorf("with a new library, these are chosen: %v", chosen)
	}
}
