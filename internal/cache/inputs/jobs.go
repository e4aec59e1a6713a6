package inputs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/refusal"
)

// A jobListing is what the driver prints for -v -###. Without -v it does not name its configuration folders.
type jobListing struct {
	target       string
	installedDir string
	configs      []string
	configDirs   []string
	jobs         []job
}

// A job is a program and its arguments.
type job []string

// helpers lists the programs that a job may be, with those that each starts without a job of their own.
var helpers = map[string][]string{
	"clang": nil, "clang++": nil, "llc": nil, "opt": nil, "ld": nil, "ld.bfd": nil, "ld.gold": nil, "ld.lld": nil,
	"llvm-link": nil, "llvm-spirv": nil, "llvm-foreach": nil, "llvm-objcopy": nil, "sycl-post-link": nil,
	"file-table-tform": nil, "append-file": nil, "clang-offload-deps": nil, "clang-offload-packager": nil,
	"llvm-offload-binary": nil, "ptxas": nil, "fatbinary": nil, "lld": nil,
	"spirv-to-ir-wrapper":   {"llvm-spirv"},
	"clang-offload-bundler": {"llvm-objcopy"},
	"clang-offload-wrapper": {"llvm-objcopy", "yaml2obj"},
	linkerWrapper: {
		"clang", "llc", "llvm-link", "llvm-spirv", "llvm-objcopy", "yaml2obj", "sycl-post-link", "spirv-to-ir-wrapper",
		"clang-offload-bundler", "clang-offload-wrapper", "clang-sycl-linker",
	},
}

// linkerWrapper does the whole device link and then the host link, under the new offload driver.
const linkerWrapper = "clang-linker-wrapper"

// untrackedOptions make a job read or write files that the cache does not track.
var untrackedOptions = []string{
	"-include-pch", "-plugin", "-load", "-fmodules", "-dependency-file", "-split-dwarf-output", "-ivfsoverlay",
}

// parseJobListing returns an empty listing if a job is cut in two by a line break in an argument.
func parseJobListing(text string) jobListing {
	var l jobListing
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimLeft(line, " "), `"`) {
			words, isWhole := cmdline.SplitJob(line)
			if !isWhole {
				return jobListing{}
			}
			l.addJob(words)
			continue
		}
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		switch name {
		case "Target":
			l.target = value
		case "InstalledDir":
			l.installedDir = value
		case "Configuration file":
			l.configs = append(l.configs, value)
		case "System configuration file directory", "User configuration file directory":
			l.configDirs = append(l.configDirs, value)
		}
	}
	return l
}

func (l *jobListing) addJob(j job) {
	if len(j) == 0 {
		return
	}
	l.jobs = append(l.jobs, j)
	if inner := slices.Index(j, "--"); inner >= 0 && j.name() == "llvm-foreach" {
		l.addJob(j[inner+1:])
	}
}

// name is the program without its folder, version or target.
func (j job) name() string {
	name := strings.TrimRight(filepath.Base(j[0]), "-0123456789")
	if i := strings.LastIndex(name, "-ld"); i >= 0 {
		return name[i+1:]
	}
	return name
}

func (j job) links() bool {
	return j.name() == "ld" || strings.HasPrefix(j.name(), "ld.") || j.name() == linkerWrapper
}

func (j job) linksDeviceCode() bool { return j.name() == "sycl-post-link" || j.name() == linkerWrapper }

func (j job) values(options ...string) []string { return cmdline.Values(j[1:], options...) }

// paths returns the arguments, and the parts of arguments such as --name=a,b, that may be the path of a file.
func (j job) paths() []string {
	var words []string
	for i, arg := range j[1:] {
		previous := j[i]
		if previous == "-D" || previous == "-dwarf-debug-flags" || strings.HasPrefix(arg, "-D") {
			continue
		}
		words = append(words, strings.FieldsFunc(arg, func(r rune) bool { return r == '=' || r == ',' })...)
		words = append(words, arg)
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(word, "/") })
}

// values is job.values over every job for which keep is true.
func (l *jobListing) values(keep func(job) bool, options ...string) []string {
	var values []string
	for _, j := range l.jobs {
		if keep(j) {
			values = append(values, j.values(options...)...)
		}
	}
	return distinct(values)
}

func (j job) isFrontend() bool { return len(j) > 1 && j[1] == "-cc1" }

func anyJob(job) bool { return true }

func (l *jobListing) wrapsLinker() bool {
	return slices.ContainsFunc(l.jobs, func(j job) bool { return j.name() == linkerWrapper })
}

// check returns an error unless the cache knows the inputs of every job.
func (l *jobListing) check(links bool) error {
	var linkers []job
	for _, j := range l.jobs {
		if j.name() == "ocloc" || j.name() == "opencl-aot" {
			return &refusal.Error{Reason: cmdline.ErrAheadOfTime, Detail: j[0]}
		}
		if _, known := helpers[j.name()]; !known {
			return fmt.Errorf("runs %s, whose inputs are not known", j.name())
		}
		for _, arg := range j {
			if slices.Contains(untrackedOptions, arg) {
				return fmt.Errorf("the effects of %s are not known", arg)
			}
		}
		if j.links() {
			linkers = append(linkers, j)
		}
	}
	if len(linkers) == 2 && linkers[0].isTrialLinkFor(linkers[1]) {
		linkers = linkers[1:]
	}
	if links && len(linkers) != 1 || !links && len(linkers) != 0 {
		return refusal.New("the linker does not run as often as the options imply", fmt.Sprint(len(linkers), " runs"))
	}
	return nil
}

// isTrialLinkFor recognises the trial link from which the driver learns what device code an archive
// must supply. The final link overwrites its list of inputs, so it must have no input of its own.
func (j job) isTrialLinkFor(final job) bool {
	for i, arg := range j {
		if arg == "--unresolved-symbols=ignore-all" || i > 0 && j[i-1] == "-o" {
			continue
		}
		at := slices.Index(final, arg)
		if at < 0 {
			return false
		}
		final = final[at+1:]
	}
	return true
}
