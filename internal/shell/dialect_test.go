//go:build unix

package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// An example is a script, its verdict, and a piece of its trace. In both, DIR is the directory that it runs in.
type example struct{ script, verdict, shows string }

const (
	pass       = "PASS"
	fail       = "FAIL"
	unresolved = "UNRESOLVED"

	both = `sh -c 'echo out; echo err >&2'`
	die  = `sh -c 'kill -9 $$'`
	argv = `sh -c 'for a; do printf "[%s]" "$a"; done' - `
)

// asInLit has scripts for which lit gives the same verdict and the same trace.
var asInLit = []example{
	// Words
	{argv + `'a b' "c d" e'f'"g" '' "it's" 'x|y;z'`, pass, "| [a b][c d][efg][][it's][x|y;z]\n"},
	{argv + `a\ b \c 'd\e' "f\g" "h\\i" "j\"k" "\$l"`, pass, `| [a b][\c][d\e][f\g][h\i][j"k][$l]`},
	{argv + "$HOME `x` ~ {a,b} (c) [d] # é\u00a0f", pass, "| [$HOME][`x`][~][{a,b}][(c)][[d]][#][é][f]"},
	{`true "open`, unresolved, ""},
	{"true ;", unresolved, ""},
	{"> f true", unresolved, ""},
	{"true | | true", unresolved, ""},
	{"'' x", unresolved, ""},
	{"true > ''", unresolved, ""},
	{"cat << END", unresolved, ""},
	{"true & true", unresolved, ""},
	{"false\ntrue & true", fail, ""},
	{"A=1 true", fail, "'A=1': command not found"},

	// Lists and pipelines
	{"true || echo a && echo b", pass, "| b\n"},
	{"false && echo a || echo b; echo c", pass, "| c\n"},
	{"false\ntrue", fail, "# note: command had no output"},
	{"sh -c 'exit 3' | sh -c 'exit 4' | true", fail, "exit status: 4"},
	{"absent || true", fail, "exit status: 127"},
	{"echo unread | true", pass, "| unread\n"},
	{"echo b a | tr ab cd | cat", pass, "| d c\n"},
	{"echo -n a | cat", pass, "| a\n"},
	{"seq 3 > f | cat", pass, ""},
	{"cd / | true", fail, "cannot be part of a pipeline"},
	{"touch x\n./x", fail, "[Errno 13] Permission denied"},
	{"cd absent\ntrue", fail, "No such file or directory: 'DIR/absent'"},
	{"mkdir d\ncp /bin/sh d/p\n./d/p -c :\nenv PATH=DIR/d p -c :\nd/p", fail, "'d/p': command not found"},

	// Negation
	{"not false && ! false && not not true && ! not true", pass, "command: ! not true"},
	{"not true", fail, "exit status: 1"},
	{"not not sh -c 'exit 5'", fail, "exit status: 1"},
	{die, fail, "exit status: -9"},
	{"not " + die, fail, ""},
	{"! " + die + " && not not not " + die, pass, ""},
	{"not", fail, "'not' requires a subcommand"},
	{"not absent", fail, "command not found"},
	{"touch x\nnot ./x", fail, "Permission denied"},
	{"not false %{readfile:absent}", fail, ""},
	{"not false %{readfile:.}", unresolved, ""},
	{"not --crash echo a", fail, "'not --crash' cannot call 'echo'"},
	{"not cd", fail, "command: cd\n"},
	{"not :", fail, ""},

	// Redirections
	{both + " > o 2> e\n" + both + " >> o 2>> e\ncat o e", pass, "| out\n# | out\n# | err\n# | err\n"},
	{both + " &> a\n" + both + " >& b\n" + both + " > c 2>&1\ncat a b c", pass, "| err\n# | out\n"},
	{both + " 2>&1 | sort", pass, "| err\n# | out\n"},
	{both + " 2>&1 > /dev/null | sort", pass, "stdout------------\n# | err\n# `"},
	{both + " 2>&1 > /dev/null", pass, "stderr------------\n# | err\n"},
	{"echo a>f;tr a b<f", pass, "| b\n"},
	{"true > a > b\nls a", fail, ""},
	{"true 1> f", fail, "Unsupported redirect: (('>', 1), 'f')"},
	{"true 1>&2", fail, "Unsupported redirect"},
	{"true <& 3", fail, "Unsupported redirect: (('<&',), '3')"},
	{"sort < absent", unresolved, ""},
	{"not sort < absent", unresolved, ""},
	{"not cat < .", unresolved, ""},
	{"not true > absent/f", unresolved, ""},
	{"touch a.x b.x\ntrue > *.x", fail, "multiple files"},
	{"sh -c 'seq 1000; echo e >&2; exit 2' > b 2> a", fail, "data was truncated"},
	{"seq 2 > f | false", fail, "redirected output from 'f'"},

	// The trace
	{`printf 'a\r\nb\rc\fd\n\n'`, pass, "| a\n# | b\n# | c\n# | d\n# | \n"},
	{`printf '\033[31ma\nb\033[0m\nc\033[1m'`, pass, "\x1b[0m# | \x1b[31mb"},
	{`printf 'a\377\342\202b\360\237'`, pass, "| a\ufffd\ufffdb\ufffd\n"},
	{`printf ' \n'`, pass, ""},
	{"@echo raw", pass, "@echo raw\nraw\n"},

	// Patterns
	{"touch b.x a.x .h.x ab.x\n" + argv + `*.x ?.x .*.x *.no '*.x' a\*.x`, pass,
		"[DIR/a.x][DIR/ab.x][DIR/b.x][DIR/a.x][DIR/b.x][DIR/.h.x][*.no][*.x][a*.x]"},
	{"touch a1 b1 ^1 ]1 ./-1 [1\n" + argv + "[a]? [!a-b^]? [^a]? []]? [a-]? [?", pass, "[DIR/^1][DIR/a1][DIR/]1]"},
	{
		"mkdir -p d/e\ntouch d/f d/e/f {d,e}1\n" + argv + "**/f d*/ d/../d/?/f {d,e}* DIR/?/*",
		pass, "[DIR/d/f][DIR/d/][DIR/d/../d/e/f][DIR/{d,e}1]",
	},

	// Builtins
	{`echo a  "b  c" -n`, pass, "| a b  c -n\n"},
	{`echo -n -e 'a\tb\x41\101\u00e9\q\\' > f` + "\necho -ne >> f\ncat f", pass, "| a\tbAAé\\q\\-ne\n"},
	{`echo -e 'a\x4'`, unresolved, ""},
	{"echo a 2> f", fail, "redirects not supported for echo"},
	{"env A=1 echo", fail, "'env' cannot call 'echo'"},
	{"env A=1 env B=2 A=3 -u KEPT not printenv A B KEPT\nnot printenv A", pass, "| 3\n# | 2\n"},
	{"env -i Z=1 A=2 A1=3", pass, "| A=2\n# | A1=3\n# | Z=1\n"},
	{"env -i A=1 printenv", pass, "stdout------------\n# | A=1\n# `"},
	{"export A='x=1 y'\nprintenv A", pass, "| x=1 y\n"},
	{"export A=1 B=2", fail, "only one argument"},
	{"mkdir -p a/b\nln -s a/b l\npushd l\ncd ..\npwd\npopd\npwd\npopd", fail, "| DIR/a\n"},
	{"mkdir a a b/c -p\nmkdir a\nmkdir x/y", fail, "No such file or directory: 'DIR/x/y'"},
	{"mkdir -m 7 a", fail, "option -m not recognized"},
	{"touch f\nmkdir -p f/g", unresolved, ""},
	{"mkdir -p d/e\ntouch a.o d/e/f\nrm *.o\nrm -fR d absent\nrm d", fail, "No such file or directory: 'DIR/d'"},
	{"rm -f", fail, "missing an operand"},
	{": > f\nls f", fail, ""},
	{
		"umask 027\nulimit -n 77\nulimit -s 4000\nulimit -v 500000\nsh -c 'umask; ulimit -n; ulimit -Hs; ulimit -v'",
		pass, "| 0027\n# | 77\n# | 4000\n# | 500000\n",
	},
	{"umask 9", fail, "base 8"},
	{"ulimit -x 1", fail, "does not support option"},
	{`printf 'x\1' > ./-` + "\ncat - --show | cat", pass, "| x^A\n"},
	{`printf 'x\1\t\177\351\211\n' > f` + "\ncat -v f", pass, "| x^A\t^?M-iM-^I\n"},
	{"cat .", fail, "Is a directory"},
	{"echo a | cat /dev/stdin", pass, "| a\n"},
	{"true %{readfile:absent}", fail, ""},

	// diff
	{
		"seq 9 > a\nseq 9 | sed s/5/x/ > b\nnot diff a b\nnot diff -U1 a b\ncat b | diff -u a -",
		fail, "| @@ -4,3 +4,3 @@\n",
	},
	{"echo 'a b' > a\necho ' a   b' > b\necho ab > c\ndiff -b a b\ndiff a c -w\ndiff -b a c", fail, "| ! ab\n"},
	{`printf 'a\r\n' > a` + "\necho a > b\ndiff --strip-trailing-cr a b\ndiff a b", fail, ""},
	{"echo -e 'a\\nx1' > a\necho -e 'X2\\na' > b\ndiff -I '(?i)q|x' a b\ndiff -I '[0-9]' a b", fail, "| - x1\n"},
	{`printf 'a \377\n' > a` + "\n" + `printf 'a\377\n' > b` + "\ndiff -w a b", fail, `| -a \xff`},
	{"echo -n a > a\necho a > b\ndiff -u a b", fail, "| -a+a\n"},
	{
		"mkdir -p a/d a/k b/d\ntouch a/only b/k b/z\necho 1 > a/d/f\necho 2 > b/d/f\ndiff -r a b",
		fail, "is a directory while file DIR/b/k is a regular empty file",
	},
	{"diff absent other", fail, "No such file or directory: 'DIR/absent'"},
	{"touch a\nnot diff a absent\nnot cat absent\nnot rm absent", pass, ""},
}

// unlikeLit has scripts for which lit gives another verdict. Each has a row in docs/reference/differences.md.
var unlikeLit = []example{
	{"env | false", fail, ""},
	{"not env", fail, ""},
	{"touch a\nnot diff -q a a", fail, "option -q not recognized"},
	{"touch a\ncat -n a || true", fail, "option -n not recognized"},
	{"mkdir d\nnot diff d d", fail, "use -r"},
	{"env --unset=KEPT true", fail, "option --unset=KEPT not recognized"},
	{"env > f\ngrep KEPT=yes f", pass, ""},
	{"mkdir d\nnot rm d\ntest -d d", pass, "DIR/d is a directory"},
	{"touch t\nln -s t l\nrm l\ntest -f t", pass, ""},
	{"ln -s absent DIR/l\nrm -f DIR/l\nnot test -L l", pass, ""},
	{"mkdir d\ncd d\nrm -rf ''\nnot rm -rf .\ntest -d DIR/d", pass, "refuses to remove '.'"},
	{"sh -c 'echo a' >&2\nnot test -e 2", pass, "stderr------------\n# | a\n"},
	{"echo a >&2", pass, "stderr------------\n# | a\n"},
	{"touch a.x\necho what? *.x", pass, "| what? DIR/a.x\n"},
	{`echo -e é > f` + "\ngrep é f", pass, ""},
	{"env A=*:cpu printenv A", pass, "| *:cpu\n"},
	{"touch 'a*' ab\nls ?'*'", pass, "| DIR/a*\n# `"},
	{"mkdir 'a [b]'\ntouch 'a [b]/c.x'\nls 'DIR/a [b]'/*.x", pass, "| DIR/a [b]/c.x\n"},
	{"mkdir '[d]'\ncd '[d]'\ntouch c.x\nls *.x", pass, "| DIR/[d]/c.x\n"},
	{"ulimit -n 77\nenv -i sh -c 'test `ulimit -n` = 77'", pass, ""},
	{"ulimit -n 77\nnot " + die, fail, ""},
	{`printf 'a\r\n' > a` + "\ncat a > b\ncmp a b", pass, ""},
	{"echo -n a > f && test a = %{readfile:f}", pass, ""},
	{"not --crash " + die + "\nnot not --crash false\nnot not --crash true", pass, ""},
}

func (e example) run(t *testing.T, dir string) result {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o777))
	script := strings.ReplaceAll(e.script, "DIR", dir)
	return runScript(t.Context(), inDir(dir), script)
}

func TestDialect(t *testing.T) {
	for _, e := range append(asInLit, unlikeLit...) {
		dir := tempDir(t)
		r := e.run(t, dir)
		if r.verdict() != e.verdict || !strings.Contains(r.trace, strings.ReplaceAll(e.shows, "DIR", dir)) {
			t.Errorf("%s\nwant %s and %q, got %s (%v):\n%s", e.script, e.verdict, e.shows, r.verdict(), r.err, r.trace)
		}
	}
}

func TestExamplesAgreeWithLit(t *testing.T) {
	root := tempDir(t)
	for i, lit := range runLit(t, root, asInLit, "") {
		e := asInLit[i]
		r := e.run(t, filepath.Join(root, fmt.Sprint(i)))
		if lit.Code != r.verdict() {
			t.Errorf("%s\nlit says %s, we say %s:\n%s", e.script, lit.Code, r.verdict(), lit.Output)
		}
		// lit meets %{readfile:} first where it prints the line.
		if lit.Code == unresolved || strings.Contains(e.script, readFilePrefix) {
			continue
		}
		if log := formatLog(r.status, r.trace, ""); log != lit.Output {
			t.Errorf("%s\nlit's log:\n%s\nours:\n%s", e.script, lit.Output, log)
		}
	}
}

func TestDifferencesFromLitAreReal(t *testing.T) {
	for i, lit := range runLit(t, tempDir(t), unlikeLit, "") {
		if lit.Code == unlikeLit[i].verdict {
			t.Errorf("%s\nlit also says %s:\n%s", unlikeLit[i].script, lit.Code, lit.Output)
		}
	}
}

func formatLog(status int, stdout, stderr string) string {
	log := fmt.Sprintf("Exit Code: %d\n\n", status)
	for _, section := range [][2]string{{"stdout", stdout}, {"stderr", stderr}} {
		if section[1] != "" {
			log += fmt.Sprintf("Command Output (%s):\n--\n%s\n--\n", section[0], section[1])
		}
	}
	return log
}

type litResult struct{ Name, Code, Output string }

// runLit has the real lit run example N in root/N, and then removes that directory.
func runLit(t *testing.T, root string, examples []example, config string) []litResult {
	t.Helper()
	lit := testenv.Program(t, "lit")
	source := tempDir(t)
	writeFile(t, filepath.Join(source, "lit.cfg.py"), fmt.Sprintf(`import lit.formats
config.name = "s"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
config.test_exec_root = %q
config.environment = dict(entry.split("=") for entry in %q.split())
%s`, root, strings.Join(testEnv(), " "), config))
	for i, e := range examples {
		dir := filepath.Join(root, fmt.Sprint(i))
		script := strings.NewReplacer("DIR", dir, "\n", "\nRUN: ", "%s", "%%s").Replace(e.script)
		writeFile(t, filepath.Join(source, fmt.Sprint(i), "a.test"), "RUN: "+script+"\n")
	}
	report := filepath.Join(source, "report.json")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := proc.Command{Path: lit, Args: []string{lit, "-o", report, source}, Env: os.Environ()}
	console, _ := proc.Capture(ctx, cmd, "")
	data, err := os.ReadFile(report)
	var parsed struct{ Tests []litResult }
	err = cmp.Or(err, json.Unmarshal(data, &parsed))
	if err != nil || len(parsed.Tests) != len(examples) {
		t.Fatalf("lit: %v\n%s%s", err, console.Stdout, console.Stderr)
	}
	results := make([]litResult, len(examples))
	for _, test := range parsed.Tests {
		var i int
		_, err := fmt.Sscanf(test.Name, "s :: %d/", &i)
		must(t, cmp.Or(err, os.RemoveAll(filepath.Join(root, fmt.Sprint(i)))))
		results[i] = test
	}
	return results
}
