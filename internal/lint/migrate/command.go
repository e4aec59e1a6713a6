package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
)

var (
	errNoDevice = errors.New("no -device says which GPUs it is for")

	objectFile = regexp.MustCompile(`(\.(o|obj|a|lib|bc)|%obj_ext)$`)
)

// A rewrite is the migration of one command.
type rewrite struct {
	use     Use
	command runline.Command
	options targetflags.Options

	list    targetflags.TargetList  // the -fsycl-targets that has spir64_gen
	targets []string                // what takes its place
	device  *targetflags.ToolOption // the option that has -device, if any
	rest    string                  // its value without -device and the list
	edits   []runline.Edit
}

// usesObjects reports whether the command writes or reads objects, whose targets must agree with other commands'.
func (r *rewrite) usesObjects() bool {
	return slices.ContainsFunc(r.command.Words, func(w runline.Word) bool {
		return w.Text == "-c" || w.Text == "/c" || objectFile.MatchString(w.Text)
	})
}

// findTargets reads the command's -device. Without one it returns errNoDevice.
func (r *rewrite) findTargets(catalog *devices.Catalog) (err error) {
	switch lists := r.options.Lists; {
	case r.use.NoWarning:
		return errors.New("it is marked -Wno-deprecated")
	case r.use.Negated:
		return errors.New("the command is expected to fail, and might not with other targets")
	case len(lists) > 1:
		return errors.New("it has several -fsycl-targets options")
	case len(lists) == 0 || !slices.ContainsFunc(lists[0].Entries, targetflags.IsGen):
		return errors.New("no -fsycl-targets beside it has spir64_gen")
	}
	r.list = r.options.Lists[0]
	for i, passed := range r.options.ToolOptions {
		if !passed.NamesDevice() || passed.Triple != "" && !targetflags.IsGen(passed.Triple) {
			continue
		}
		if r.device != nil {
			return errors.New("it has -device more than once")
		}
		r.device = &r.options.ToolOptions[i]
	}
	if r.device == nil {
		return errNoDevice
	}
	var list string
	if list, r.rest, err = cutDevice(*r.device); err != nil {
		return err
	}
	r.targets, err = targetsFor(list, catalog)
	return err
}

// makeEdits works out the edits once the targets are known.
func (r *rewrite) makeEdits(catalog *devices.Catalog) error {
	var entries []string
	forRun := r.targets[0] == targetflags.RunTargets
	for _, entry := range r.list.Entries {
		if targetflags.IsGen(entry) {
			entries = append(entries, r.targets...)
		} else if entry == targetflags.RunTargets || forRun && targetflags.IsIntelGPU(entry) {
			return errors.New("the targets of the run could repeat one that it names")
		} else {
			entries = append(entries, entry)
		}
	}
	if len(catalog.Distinct(entries)) < len(entries) {
		return errors.New("it would name one architecture twice")
	}
	oldList := strings.Join(r.list.Entries, ",")
	if err := r.replaceInWord(r.list.Word, oldList, strings.Join(entries, ",")); err != nil {
		return err
	}
	for i := range r.options.ToolOptions {
		if err := r.rewriteToolOption(&r.options.ToolOptions[i]); err != nil {
			return err
		}
	}
	return nil
}

// replaceInWord replaces a piece of a word, and keeps its quotes.
func (r *rewrite) replaceInWord(word runline.Word, old, replacement string) error {
	if !strings.Contains(word.Raw, old) {
		return fmt.Errorf("%s has quotes in the middle", word.Raw)
	}
	return r.replace(word, strings.Replace(word.Raw, old, replacement, 1))
}

func (r *rewrite) replace(word runline.Word, text string) error {
	switch {
	case text == word.Raw:
		return nil
	case !word.At.Line.InTest():
		return errors.New("it comes from the configuration, which --fix does not edit")
	case !word.Whole():
		return fmt.Errorf("%s is put together by a substitution or a %%if", word.Raw)
	}
	r.edits = append(r.edits, word.Replace(text))
	return nil
}

func (r *rewrite) rewriteToolOption(p *targetflags.ToolOption) error {
	value := p.Value.Raw
	if p == r.device {
		value = r.rest
	}
	options, err := r.optionsFor(p)
	switch {
	case value == "":
		return cmp.Or(r.replace(p.Option, ""), r.replace(p.Value, ""))
	case err != nil:
		return err
	}
	text := value
	for _, option := range options[1:] {
		text += " " + option + " " + value
	}
	return cmp.Or(r.replace(p.Option, options[0]), r.replace(p.Value, text))
}

// optionsFor returns the options that pass a value to the same tools and targets as p did for spir64_gen.
func (r *rewrite) optionsFor(p *targetflags.ToolOption) (options []string, err error) {
	several := len(r.targets) > 1 || r.targets[0] == targetflags.RunTargets
	alone := len(r.list.Entries) == 1
	needsTriple := p.Triple == "" && p.Name != targetflags.EveryBackend && alone && several
	switch {
	case !targetflags.IsGen(p.Triple) && !needsTriple:
		return []string{p.Option.Raw}, nil
	case p.Name == targetflags.FrontendOption:
		return nil, errors.New("some compilers silently drop " + targetflags.FrontendOption + "=intel_gpu_*")
	case r.targets[0] != targetflags.RunTargets:
		for _, target := range r.targets {
			options = append(options, p.Name+"="+target)
		}
		return options, nil
	case p.Name == targetflags.BackendOption && alone && !r.command.Has("-c"):
		// With -c, the compiler warns that -Xs is unused.
		return []string{targetflags.EveryBackend}, nil
	}
	return nil, fmt.Errorf("%s cannot be aimed at each entry of %s", p.Name, targetflags.RunTargets)
}
