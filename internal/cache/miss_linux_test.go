package cache

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
)

// expectMiss checks the explanation of a miss, in which "@" stands for the project's folder.
func (p *project) expectMiss(why, line string) {
	p.t.Helper()
	if got := p.expect("miss", line).why; got != strings.ReplaceAll(why, "@", p.dir) {
		p.t.Errorf("%s: missed because %q; want %q", line, got, why)
	}
}

func TestMissNamesTheFile(t *testing.T) {
	const line = "-x c -c m.c -Ia -Ib"
	p := newProject(t, "m.c", includesV, "a/keep", "", "b/v.h", v1)
	p.env = []string{"PATH=tools:/usr/bin"}
	p.expectMiss("the command is new", line)
	for _, step := range []struct{ change, why string }{
		{"echo >> b/v.h", "@/b/v.h changed"},
		{"echo >> b/v.h; echo >> m.c", "@/m.c changed; @/b/v.h changed"},
		{"cp b/v.h a", "@/a/v.h is new"},
		{"mkdir tools; ln -s /usr/bin/gcc tools", "@/tools/gcc is new on PATH"},
		{"rm a/v.h; echo >> m.c", "@/m.c changed; @/a/v.h is gone"},
	} {
		p.shell(step.change)
		p.expectMiss(step.why, line)
	}
}

func TestMissNamesThePartOfTheCommand(t *testing.T) {
	p := newProject(t, "m.c", f1, "moved/m.c", f1, "other/m.c", callsF)
	p.expectMiss("the command is new", "-x c -c m.c -DA=1")
	p.expectMiss("the argument -DA=1 became -DA=2", "-x c -c m.c -DA=2")
	p.expectMiss("the argument -O1 is new", "-x c -c m.c -DA=1 -O1")
	p.expectMiss("the order of the arguments changed", "-x c -c m.c -O1 -DA=1")
	p.expectMiss("the argument -DA=2 is gone", "-x c -c m.c")
	p.env = []string{"TOKEN=first-secret"}
	p.expectMiss("the variable TOKEN is new", "-x c -c m.c")
	p.env = []string{"TOKEN=second-secret"}
	p.expectMiss("the variable TOKEN changed", "-x c -c m.c")

	var stored index
	p.must(store.Read(strings.TrimSpace(p.shell("find "+p.options.Dir+" -name '*.index'")), &stored))
	if value := stored.Commands[0].Command.Variables["TOKEN"]; value == "" || strings.Contains(value, "secret") {
		t.Errorf("the index holds %q", value)
	}

	first := p.dir
	p.dir = first + "/other"
	p.expectMiss("the command is new", "-x c -c m.c")
	p.dir = first + "/moved"
	p.expectMiss("the directory changed from "+first+" to @", "-x c -c m.c")
}

func TestMissIsNotComparedWithACommandOfTheSameRun(t *testing.T) {
	p := newProject(t, "m.c", f1)
	// In the first run -DA is stored, and in the second it is a hit.
	for _, lines := range [][]string{{"-DA", "-DB"}, {"-DA", "-DB", "-DC"}} {
		c := p.open()
		var last compileResult
		for _, line := range lines {
			last = p.runThrough(c.Intercept, p.command("-x c -c m.c "+line, c.options.TempDir))
		}
		p.must(c.Close())
		if last.why != newCommand {
			t.Errorf("%q: got %+v", lines, last)
		}
	}
}

func TestListedCausesAddUpToTheMisses(t *testing.T) {
	const misses = maxReasons + 7
	causes := tally{}
	for i := range misses {
		causes.note(strconv.Itoa(i)+".cpp changed", "", proc.Command{})
	}
	var stats Stats
	stats.add(Counts{Misses: misses}, tally{}, causes)
	if text := stats.String(); !strings.HasSuffix(text, " 7  for other reasons, which are not on record\n") {
		t.Errorf("got:\n%s", text)
	}
}

func TestMissTellsWhatBecameOfTheEntry(t *testing.T) {
	const line = "-x c -c m.c"
	p := newProject(t, "m.c", f1, "n.c", f1)
	// The release's totals have neither causes nor a version.
	_, err := store.Write(store.At(p.options.Dir).Record("stats"), struct{ Hits, Misses int }{2, 3})
	p.must(err)
	p.expectMiss(otherVersion, line)
	p.write(p.entryPath(), "damaged")
	p.expectMiss(damaged, line)
	for range 2 {
		p.must(os.Remove(p.entryPath()))
		p.expectMiss(evicted, line)
	}
	p.expectMiss(newCommand, "-x c -c n.c")
	stats, err := ReadStats(p.options.Dir)
	if err != nil || stats.Misses != 8 || len(stats.Causes) != 4 || !strings.Contains(stats.String(), "2  "+evicted) {
		t.Errorf("%v\n%s", err, stats)
	}
}
