// Package cmdline parses the command lines of clang and icpx, as far as they can be cached.
// Every error is a reason to run the command uncached.
package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/cache/refusal"
)

// A Line is a command line whose every option is understood. Paths are as written.
type Line struct {
	Args    []string // with response files expanded
	Sources []string
	Objects []string // inputs that go to the linker
	Files   []string // response files, version scripts and the like
	Outputs []string

	Macros      []string // the values of -D
	IncludeDirs []string
	Roots       []string // where --sysroot and similar options point
	Device      DeviceOptions

	Links       bool // the host linker runs
	UsesHostCPU bool
}

type parser struct {
	line Line

	rest         []string // the arguments not yet read
	optionTarget string   // the TARGET of the current option, if that is of the form -Xname=TARGET
	language     string
	output       string
	stages       []string
	targets      []string
	linkerArgs   []string
}

// Parse reads the arguments that follow the compiler's name, for a command run in dir.
// With [ErrAheadOfTime], the line is still complete.
func Parse(dir string, args []string) (Line, error) {
	var p parser
	expanded, err := p.expand(dir, args, 0)
	if err != nil {
		return Line{}, err
	}
	p.line.Args = expanded
	if err := p.parse(p.line.Args); err != nil {
		return Line{}, err
	}
	if len(p.line.Sources)+len(p.line.Objects) == 0 {
		return Line{}, errors.New("has no input file")
	}
	p.line.Links = len(p.stages) == 0
	err = p.findOutputs()
	return p.line, cmp.Or(err, p.checkTargets())
}

// ParseConfig reads a driver's configuration file, which may hold options but no inputs, outputs or other such files.
func ParseConfig(text string) (Line, error) {
	var p parser
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			kept.WriteString(line)
		}
	}
	err := p.parse(Split(strings.NewReplacer("\\\n", "", "\\\r\n", "").Replace(kept.String())))
	extras := len(p.line.Sources) + len(p.line.Objects) + len(p.stages) + len(p.targets)
	namesConfig := strings.Contains(kept.String(), "--config")
	if err == nil && (extras > 0 || p.output != "" || p.language != "" || namesConfig) {
		err = errors.New("a configuration file holds more than options")
	}
	return p.line, err
}

func (p *parser) parse(args []string) error {
	p.rest = args
	for len(p.rest) > 0 {
		if err := p.argument(p.next()); err != nil {
			return err
		}
	}
	return p.checkLinkerArgs()
}

func (p *parser) next() string {
	arg := p.rest[0]
	p.rest = p.rest[1:]
	return arg
}

func (p *parser) argument(arg string) error {
	if _, ok := stages[arg]; ok {
		p.stages = append(p.stages, arg)
		return nil
	}
	switch {
	case arg == "-" || arg == "/dev/stdin":
		return errors.New("reads standard input")
	case arg == "-###" || arg == "-v" || arg == "--version":
		return fmt.Errorf("asks the driver about itself with %s", arg)
	case !strings.HasPrefix(arg, "-"):
		return p.input(arg)
	case isPlain(arg):
		if strings.HasSuffix(arg, "=native") || strings.EqualFold(arg, "-xhost") {
			p.line.UsesHostCPU = true
		}
		if arg == "-mcpu=native" { // unlike -march, it reaches AMD's compiler too
			p.line.Device.namesOwnArch = true
		}
		return nil
	}
	// Other options start with -o too, but none of them looks like a path.
	path, ok := strings.CutPrefix(arg, "-o")
	if ok && strings.ContainsAny(path, "./") && !strings.Contains(path, "=") {
		return p.setOutput(path)
	}
	return p.valued(arg, valuedOptions)
}

func isPlain(arg string) bool {
	if len(arg) > 3 && arg[1] == 'W' && arg[3] == ',' { // -Wl, -Wa, and -Wp, pass options to other tools
		return false
	}
	return plainOptions[arg] || isFeature(arg) || textmatch.HasAnyPrefix(arg, plainPrefixes...)
}

func isFeature(arg string) bool {
	name, ok := strings.CutPrefix(optionName(arg), "-f")
	return ok && (features[strings.TrimPrefix(name, "no-")] || strings.HasPrefix(name, "no-builtin-"))
}

func optionName(arg string) string {
	name, _, _ := strings.Cut(arg, "=")
	return name
}

func unknown(words ...string) error {
	return fmt.Errorf("the effects of %s are not known", optionName(strings.Join(words, " ")))
}

func (p *parser) input(path string) error {
	suffix := filepath.Ext(path)
	switch {
	case sourceLanguages[p.language] || sourceSuffixes[suffix]:
		p.line.Sources = append(p.line.Sources, path)
	case otherSuffixes[suffix]:
		return refusal.New("has an input of type "+suffix, path)
	default:
		p.line.Objects = append(p.line.Objects, path)
	}
	return nil
}

func (p *parser) findOutputs() error {
	switch {
	case p.output == os.DevNull || p.output == "-" && !p.line.Links || slices.Contains(p.stages, "-fsyntax-only"):
	case textmatch.HasAnyPrefix(p.output, "/dev/std", "/dev/fd/", "/proc/"):
		return refusal.New("the output is not a plain file", p.output)
	case p.output != "":
		p.line.Outputs = []string{p.output}
	case p.line.Links:
		p.line.Outputs = []string{"a.out"}
	case len(p.stages) > 1 || stages[p.stages[0]] == "" || slices.Contains(p.line.Args, "-emit-llvm"):
		return refusal.New("the output has no name", "there is no -o with "+strings.Join(p.stages, " "))
	case stages[p.stages[0]] != "-":
		for _, source := range p.line.Sources {
			stem := strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
			p.line.Outputs = append(p.line.Outputs, stem+stages[p.stages[0]])
		}
	}
	return nil
}
