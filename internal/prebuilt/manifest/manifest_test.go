package manifest_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

func runOf(target string, tests map[string]manifest.Test) *manifest.Manifest {
	m := manifest.New(&sycl.Build{Targets: []string{target}})
	for name, test := range tests {
		test.Build = m.Latest
		m.Tests[name] = &test
	}
	return m
}

func TestConcurrentRunsAddUp(t *testing.T) {
	root := t.TempDir()
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			run := runOf("spir", map[string]manifest.Test{fmt.Sprint(i, ".cpp"): {Outcome: manifest.Built}})
			if _, err := manifest.Update(root, run); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if m, err := manifest.Read(root); err != nil || len(m.Tests) != 16 || len(m.Builds) != 1 {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestRecordComesFromTheLastRunThatBuiltTheTest(t *testing.T) {
	records := []manifest.Test{
		{Outcome: manifest.Built, Verdict: runner.Pass},
		{Outcome: manifest.Failed, Verdict: runner.Skipped},
		{Outcome: manifest.NotBuilt, Verdict: runner.Unsupported},
		{Outcome: manifest.NotBuilt, Verdict: runner.Excluded},
	}
	rapid.Check(t, func(t *rapid.T) {
		m := runOf("none", nil)
		lastBuilder := ""
		for i, record := range rapid.SliceOfN(rapid.SampledFrom(records), 1, 6).Draw(t, "runs") {
			m.Add(runOf(fmt.Sprint(i), map[string]manifest.Test{"a.cpp": record}))
			if record.Outcome != manifest.NotBuilt {
				lastBuilder = fmt.Sprint(i)
			}
		}
		var text bytes.Buffer
		if err := m.Encode(&text); err != nil {
			t.Fatal(err)
		}
		read, err := manifest.Parse(text.Bytes())
		if err != nil || !reflect.DeepEqual(read, m) {
			t.Fatalf("read back %+v, %v", read, err)
		}
		if got := m.Builds[m.Tests["a.cpp"].Build].Targets[0]; lastBuilder != "" && got != lastBuilder {
			t.Fatalf("the record is of run %s, want %s", got, lastBuilder)
		}
	})
}

const valid = `{"version":1,"latest":"b","builds":{"b":{}},` +
	`"tests":{"a.cpp":{"build":"b","outcome":"built","files":["Output/a"]}}}`

func TestParse(t *testing.T) {
	if _, err := manifest.Parse([]byte(valid + "\r\n")); err != nil {
		t.Error(err)
	}
	for _, change := range [][2]string{
		{valid, ""}, {valid, "null"}, {"}}}", ""}, {`"version":1,`, ""},
		{`"latest":"b"`, `"latest":"c"`}, {`"build":"b"`, `"build":"c"`},
		{`"built"`, `"fine"`}, {"Output/a", "../a"}, {"Output/a", "/a"}, {"Output/a", "."},
		{`"tests":{`, `"tests":{"b.cpp":null,`},
	} {
		text := strings.Replace(valid, change[0], change[1], 1)
		if _, err := manifest.Parse([]byte(text)); !errors.Is(err, manifest.ErrDamaged) {
			t.Errorf("%q: %v", change, err)
		}
	}
	_, err := manifest.Parse([]byte(`{"tests":[],"version":2}`))
	if err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(valid)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := manifest.Parse([]byte(text))
		if err != nil {
			return
		}
		m.Add(m.Part(slices.Collect(maps.Keys(m.Tests)), ""))
		for _, name := range m.Files() {
			if !filepath.IsLocal(name) {
				t.Errorf("accepted %q", name)
			}
		}
	})
}

func TestEmbeds(t *testing.T) {
	for command, want := range map[string]string{
		"cc /src/a.cpp -I/src/Inputs -L/out/Output/d -o /out/Output/a.so": "",
		"cc '-Wl,-rpath,$ORIGIN' -DN=1 /src/a.cpp":                        "",
		"cc /src/a.cpp | not FileCheck /src/a.cpp -DFILE=/src/a.cpp":      "",
		"cp /out/Output/a.so /out/Output/b.so":                            "",
		"cc -Wl,-rpath=/out/Output/d":                                     "exec",
		"cc -Wl,-rpath -Wl,/out/Output/d":                                 "exec",
		"cc -Xlinker -rpath -Xlinker /out/Output/d":                       "exec",
		"cc /src/a.cpp /out/Output/a.so -o /out/Output/a":                 "exec",
		`mkdir d && env A=b cc -DDATA='"/src/Inputs"'`:                    "source",
		"cc -D DATA=/src/Inputs":                                          "source",
		"echo /src/Inputs > /out/Output/list":                             "source",
	} {
		source, exec := manifest.Embeds([]string{command}, "/src", "/out")
		if source != (want == "source") || exec != (want == "exec") {
			t.Errorf("%s: source %v, exec %v", command, source, exec)
		}
	}
	if source, exec := manifest.Embeds([]string{"cc -DDIR=/src/Output/a.dir"}, "/src", "/src"); source || !exec {
		t.Errorf("in the source tree: source %v, exec %v", source, exec)
	}
}

func TestAssignFilesInTheSourceTree(t *testing.T) {
	root := t.TempDir()
	write := func(text string, names ...string) {
		for _, name := range names {
			file := filepath.Join(root, name)
			err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(text), 0o666))
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	commands := map[string][]string{
		"d/a.cpp": {
			"cc d/a.cpp d/Inputs/x.hpp -o d/Output/a.cpp.tmp.out",
			"cp -p x d/Output/a.cpp.tmp.kept",
			"gen > made.hpp",
		},
		"e/b.cpp": {"cc e/b.cpp -o ../up.bc"},
	}
	tree := &manifest.Tree{ExecRoot: root, SourceRoot: root}
	tests := slices.Collect(maps.Keys(commands))
	write("old", "d/a.cpp", "d/Inputs/x.hpp", "d/app.bc", "d/data.txt",
		"d/Output/a.cpp.tmp.kept", "d/Output/a.cpp.tmp.log")
	before := tree.Scan(tests)
	write("built", "d/Output/a.cpp.tmp.out", "d/Output/a.cpp.tmp.dir/lib.so", "d/Output/table.tmp",
		"d/app.bc", "d/made.hpp", "up.bc")
	write("edited meanwhile", "d/a.cpp", "d/Inputs/x.hpp", "d/new.cpp", "d/.a.cpp.swp",
		"notes.txt", "d/Output/other.cpp.tmp.out")
	m := runOf("spir", map[string]manifest.Test{
		"d/a.cpp": {Outcome: manifest.Built},
		"e/b.cpp": {Outcome: manifest.Built},
	})
	m.AssignFiles(tree, before, tree.Scan(tests), commands)

	own := []string{
		"d/Output/a.cpp.tmp.dir", "d/Output/a.cpp.tmp.dir/lib.so", "d/Output/a.cpp.tmp.kept", "d/Output/a.cpp.tmp.out",
	}
	if got := m.Tests["d/a.cpp"].Files; !slices.Equal(got, own) {
		t.Errorf("its own files are %q", got)
	}
	shared := map[string][]string{"d": {"d/Output/table.tmp", "d/app.bc", "d/made.hpp"}, "e": {"up.bc"}}
	if !reflect.DeepEqual(m.Shared, shared) {
		t.Errorf("the shared files are %q", m.Shared)
	}
}

// BenchmarkRead shows what the manifest of 2,400 tests adds to the start of run-only.
func BenchmarkRead(b *testing.B) {
	root := b.TempDir()
	tests := map[string]manifest.Test{}
	for i := range 2400 {
		tests[fmt.Sprintf("Folder%d/some_test_%d.cpp", i%80, i)] = manifest.Test{
			Source: strings.Repeat("ab", 32), Outcome: manifest.Built, Verdict: runner.Pass, Targets: []string{"spir"},
			Files: []string{fmt.Sprintf("Folder%d/Output/some_test_%d.cpp.tmp.out", i%80, i)},
		}
	}
	if _, err := manifest.Update(root, runOf("spir", tests)); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := manifest.Read(root); err != nil {
			b.Fatal(err)
		}
	}
}
