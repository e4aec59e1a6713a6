package cause

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/e2elit/e2elit/internal/shell"
)

// rules look for a cause in a command's output. The first that finds one decides, so the specific ones come first:
// a compiler's assertion says more than its crash, and a runtime's code more than the exception that carries it.
var rules = []func(reader, []string) *Cause{
	reader.missingProgram, reader.sanitizer, reader.compilerCrash, reader.assertion, reader.runtimeError,
	reader.exception, reader.compileError, reader.failedExpectation,
}

// A pattern is tried only on the lines that contain its literal, which is much faster on a long log.
type pattern struct {
	literal    string
	expression *regexp.Regexp
}

func newPattern(literal, expression string) pattern {
	return pattern{literal, regexp.MustCompile(expression)}
}

// firstMatch returns the index of the first line that one of the patterns matches, and the submatches.
// The index is -1 if there is none.
func firstMatch(lines []string, patterns ...pattern) (at int, match []string) {
	for i, line := range lines {
		for _, p := range patterns {
			if !strings.Contains(line, p.literal) {
				continue
			}
			if match := p.expression.FindStringSubmatch(line); match != nil {
				return i, match
			}
		}
	}
	return -1, nil
}

var (
	checkError = newPattern(": error: ",
		`:\d+:\d+: error: ([\w-]+): ((?:expected|excluded) string .*|is (?:not )?on the .*|found non-empty .*)`)
	checkedNothing = newPattern("FileCheck error: ", `^FileCheck error: .* is empty`)
)

// failedCheck goes by the text of the check, which FileCheck prints on the next line.
func (r reader) failedCheck(lines []string) *Cause {
	at, match := firstMatch(lines, checkError, checkedNothing)
	if at < 0 {
		return nil
	}
	if len(match) == 1 {
		return &Cause{Kind: FailedCheck, Signature: "FileCheck: the input is empty", Message: lines[at]}
	}
	directive, text := match[1], match[2]
	if at+1 < len(lines) {
		if _, after, found := strings.Cut(lines[at+1], ":"); found {
			text = strings.TrimSpace(after)
		}
	}
	signature := "FileCheck: " + directive + ": " + text
	if strings.ContainsFunc(text, unicode.IsLetter) { // otherwise its numbers are all that it has
		signature = "FileCheck: " + directive + ": " + r.generalize(text)
	}
	return &Cause{Kind: FailedCheck, Signature: signature, Message: lines[at] + ": " + text}
}

var (
	notFound       = newPattern("command not found", `^'(.*)': command not found|: ([^:]+): command not found$`)
	missingLibrary = newPattern("error while loading", `error while loading shared libraries: ([^:]+)`)
)

func (r reader) missingProgram(lines []string) *Cause {
	if at, match := firstMatch(lines, missingLibrary); at >= 0 {
		return &Cause{Kind: MissingProgram, Signature: "missing library " + baseName(match[1]), Message: lines[at]}
	}
	at, match := firstMatch(lines, notFound)
	if at < 0 {
		return nil
	}
	name := baseName(match[1] + match[2])
	if r.isOwnFile(name) {
		return &Cause{Kind: NotBuilt, Signature: "not built", Message: lines[at]}
	}
	return &Cause{Kind: MissingProgram, Signature: name + ": command not found", Message: lines[at]}
}

var sanitizerError = newPattern("Sanitizer: ", `(?:ERROR|WARNING): (\w+Sanitizer: [\w -]+?)(?: on | \(|:|$)`)

func (r reader) sanitizer(lines []string) *Cause {
	at, match := firstMatch(lines, sanitizerError)
	if at < 0 {
		return nil
	}
	return &Cause{Kind: Sanitizer, Signature: r.generalize(match[1]), Message: lines[at]}
}

var (
	fatalError  = newPattern("LLVM ERROR: ", `LLVM ERROR: .*`)
	unreachable = newPattern("UNREACHABLE executed", `^UNREACHABLE executed at (.*?)(?::\d+)?!?$`)
	stackFrame  = newPattern(" 0x", `^ *#\d+ 0x[0-9a-f]+ ((?:\(anonymous namespace\))?[^(/]+)\(`)
	// The frames of LLVM's crash handler and of abort are the same in every crash.
	handlerFrame = regexp.MustCompile(`^llvm::sys::|SignalHandler|CrashRecovery|^(__\w+|raise|abort|gsignal) *$`)
)

// compilerCrash names the innermost function of an LLVM program's stack dump, unless a message says more.
func (r reader) compilerCrash(lines []string) *Cause {
	if !slices.Contains(lines, "Stack dump:") {
		return nil
	}
	const label = "compiler crash"
	if c := r.assertion(lines); c != nil {
		return &Cause{Kind: CompilerCrash, Signature: label + ": " + c.Signature, Message: c.Message}
	}
	if at, match := firstMatch(lines, fatalError); at >= 0 {
		return &Cause{Kind: CompilerCrash, Signature: label + ": " + r.generalize(match[0]), Message: lines[at]}
	}
	if at, match := firstMatch(lines, unreachable); at >= 0 {
		signature := label + ": unreachable code in " + baseName(match[1])
		return &Cause{Kind: CompilerCrash, Signature: signature, Message: lines[at]}
	}
	for i := range lines {
		if _, match := firstMatch(lines[i:i+1], stackFrame); match != nil && !handlerFrame.MatchString(match[1]) {
			return &Cause{Kind: CompilerCrash, Signature: label + " in " + r.generalize(match[1]), Message: lines[i]}
		}
	}
	return &Cause{Kind: CompilerCrash, Signature: label}
}

var (
	// glibc closes the expression with an apostrophe, and a device's assert with a backquote.
	unixAssertion    = newPattern("Assertion `", "(?:(?P<file>[^ :]+):\\d+: .*)?Assertion `(?P<text>.*)[`'] failed")
	windowsAssertion = newPattern("Assertion failed: ", `Assertion failed: (?P<text>.*), file (?P<file>.*), line \d+`)
)

func (r reader) assertion(lines []string) *Cause {
	for _, p := range []pattern{unixAssertion, windowsAssertion} {
		at, match := firstMatch(lines, p)
		if at < 0 {
			continue
		}
		text := match[p.expression.SubexpIndex("text")]
		signature := "assertion failed: " + r.generalize(text)
		if text == "false" || text == "0" { // only the file tells such assertions apart
			signature = "assertion failed: " + text + ", in " + baseName(match[p.expression.SubexpIndex("file")])
		}
		return &Cause{Kind: Assertion, Signature: signature, Message: lines[at]}
	}
	return nil
}

var (
	// A trace of the runtime's calls, which has "->" before each code, shows errors that the runtime handles.
	errorCode = newPattern("_ERROR_", `(?:^|[^>] |[^ \w])((?:(?:UR|ZE)_RESULT|PI|CUDA)_ERROR_[A-Z0-9_]+)`)
	uncaught  = newPattern("terminate called", `terminate called after throwing an instance of '(.*)'`)
	what      = newPattern("what():", `^ *what\(\): +(.*)`)
	jitError  = newPattern("rror", `(?i)\berror:? +(.+)`)
)

// runtimeError prefers the code in an uncaught exception to those of errors that the program survived.
func (r reader) runtimeError(lines []string) *Cause {
	thrownAt, _ := firstMatch(lines, uncaught)
	lines = lines[max(thrownAt, 0):]
	at, match := firstMatch(lines, errorCode)
	if at < 0 || thrownAt < 0 && (r.hasFaulted || firstWith(lines[at+1:], wrongResults) != "") {
		return nil
	}
	if c := r.failedJIT(lines); c != nil {
		return c
	}
	return &Cause{Kind: RuntimeError, Signature: match[1], Message: lines[at]}
}

func (r reader) exception(lines []string) *Cause {
	at, thrown := firstMatch(lines, uncaught)
	if at < 0 {
		return nil
	}
	lines = lines[at:]
	c := &Cause{Kind: Exception, Signature: "uncaught " + r.generalize(thrown[1]), Message: lines[0]}
	if at, match := firstMatch(lines, what); at >= 0 {
		c.Signature = "uncaught exception: " + r.generalize(match[1])
		c.Message = lines[at]
	}
	return cmp.Or(r.failedJIT(lines), c)
}

// failedJIT reads the log of the device's compiler, because the exception's own text is the same for every error.
func (r reader) failedJIT(lines []string) *Cause {
	start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Build program log for") })
	if start < 0 {
		return nil
	}
	at, match := firstMatch(lines[start:], jitError)
	if at < 0 {
		return nil
	}
	return &Cause{Kind: RuntimeError, Signature: "device compiler: " + r.generalize(match[1]), Message: lines[start+at]}
}

// compileErrors match the errors of compilers and linkers. The submatch is the message.
var compileErrors = []pattern{
	newPattern("error: ", `(?::\d+:\d+|\(\d+,\d+\)): (?:fatal )?(error: .*)`),
	newPattern("undefined reference to", `(undefined reference to .*)`),
	newPattern("multiple definition of", `(multiple definition of [^;]*)`),
	newPattern("ld: cannot find", `ld: (cannot find [^:]*)`),
	newPattern("error LNK", `(error LNK\d+: .*?)(?: referenced in .*)?$`),
	newPattern("error: ", `^(?:\S*[/\\])?(?:clang|dpclang|ic[px]|g?cc|[gc]\+\+|ld|lld|llvm-|sycl-)[^ :]*: `+
		`(?:fatal )?(error: .*)`),
}

// failedVerify matches the line before a list of the diagnostics that differ from those that -verify expects.
var failedVerify = newPattern("' diagnostics ", `^error: '[\w-]+' diagnostics (?:seen|expected) but not \w+:$`)

// toolError matches what a tool behind the driver prints, such as ocloc or ptxas.
var toolError = newPattern("rror", `(?i)^(?:ptxas .*?)?(error *: .*)`)

func (r reader) compileError(lines []string) *Cause {
	at, match := firstMatch(lines, compileErrors...)
	if verified, _ := firstMatch(lines[:max(len(lines)-1, 0)], failedVerify); verified >= 0 {
		_, difference, _ := strings.Cut(lines[verified+1], ": ") // after its file and line
		signature := lines[verified] + " " + r.generalize(difference)
		return &Cause{Kind: CompileError, Signature: signature, Message: lines[verified+1]}
	}
	if at < 0 {
		return nil
	}
	if strings.Contains(match[1], "command failed with exit code") { // which says only that another tool failed
		if earlier, said := firstMatch(lines[:at], toolError); earlier >= 0 {
			at, match = earlier, said
		}
	}
	return &Cause{Kind: CompileError, Signature: r.generalize(match[1]), Message: lines[at]}
}

var expectationPlace = newPattern("", `^(?:\S.*\.\w+:\d+|unknown file)(?:: Failure)?$`)

// failedExpectation reads GoogleTest's message, without the values that it quotes.
func (r reader) failedExpectation(lines []string) *Cause {
	if firstWith(lines, []string{"--gtest_"}) == "" {
		return nil
	}
	at, _ := firstMatch(lines, expectationPlace)
	if at < 0 {
		return nil
	}
	const mostLines = 5
	var parts []string
	for _, line := range lines[at+1 : min(at+1+mostLines, len(lines))] {
		if line == "Output:" || strings.HasPrefix(line, "[  ") || expectationPlace.expression.MatchString(line) {
			break
		}
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "Which is:") {
			parts = append(parts, line)
		}
	}
	text := strings.Join(parts, " ")
	signature := cmp.Or(r.generalize(text), "a failed expectation")
	return &Cause{Kind: Assertion, Signature: signature, Message: lines[at] + ": " + text}
}

// lastWords matches what the C library and the SYCL runtime print before they abort.
var lastWords = newPattern("", `^(?:\w+\(\): |double free|corrupted |\*\*\* |pure virtual|terminate called|`+
	`Abort was called|Segmentation fault from GPU).*`)

func (r reader) ofCrash(crash string, lines []string) *Cause {
	c := &Cause{Kind: Signal, Signature: crash}
	lines = lines[max(0, len(lines)-3):]
	if at, _ := firstMatch(lines, lastWords); at >= 0 {
		c.Signature += ": " + r.generalize(lines[at])
		c.Message = lines[at]
	}
	return c
}

var (
	wrongResults = []string{"mismatch", "wrong", "incorrect"}
	complaints   = []string{"fail", "error", "unexpected", "exception"}
)

// firstComplaint returns the first line that sounds like a wrong result or else like a failure, or "".
func firstComplaint(lines []string) string {
	return cmp.Or(firstWith(lines, wrongResults), firstWith(lines, complaints))
}

func firstWith(lines, words []string) string {
	for _, line := range lines {
		lower := strings.ToLower(line)
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }) {
			return line
		}
	}
	return ""
}

// ofExitStatus is for a command that left no known message.
func (r reader) ofExitStatus(failed command, lines []string) *Cause {
	c := &Cause{Kind: ExitStatus, Signature: fmt.Sprint("exit status ", failed.status)}
	if failed.status == 0 { // the log has none
		c.Signature = "failed"
	}
	prefixes, words := shell.CutPrefixes(wordsOf(failed.text))
	program := ""
	if len(words) > 0 && !r.isOwnFile(baseName(words[0].Text)) {
		program = baseName(words[0].Text)
		c.Signature = r.generalize(program) + ": " + c.Signature
	}
	if slices.ContainsFunc(prefixes, func(p shell.Prefix) bool { return p.Kind != shell.Env }) {
		c.Signature = "a command under `not` did not fail as expected"
		return c
	}
	if len(lines) > 0 && program != "diff" { // whose output is the test's data
		c.Message = cmp.Or(firstComplaint(lines), lines[len(lines)-1])
		c.Signature += ": " + r.generalize(withoutPlace(c.Message))
	}
	return c
}

// wordsOf returns nothing for a command that cannot be parsed, as when the log has cut it.
func wordsOf(text string) []shell.Word {
	if commands, err := shell.Split(text); err == nil && len(commands) > 0 {
		return commands[0].Words
	}
	return nil
}

func baseName(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }

// isOwnFile reports whether a file is the test's source, or is named after its %t.
func (r reader) isOwnFile(name string) bool {
	return name == r.testFile || strings.HasPrefix(name, r.testFile+".tmp")
}
