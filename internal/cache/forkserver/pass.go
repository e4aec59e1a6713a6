package forkserver

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/cache/cmdline"
)

// A Pass is a `clang -cc1` job that parses a SYCL source, for a device or for the host.
type Pass struct {
	Program string
	Flags   []string // all but the options that differ from test to test
	IsHost  bool
	Source  string
	Output  string
	// The first device pass writes the integration header and footer, and the host pass reads them.
	Header, Footer string
	Embedded       string // the device code that the host pass of the new offload driver takes in
}

// Options that name one of a pass's own files, or its directory.
var (
	separateOptions = []string{
		"-o", "-include-internal-header", "-include-internal-footer", "-dependency-filter", "-main-file-name",
		"-dumpdir", "-header-include-file",
	}
	joinedOptions = []string{
		"-fsycl-int-header=", "-fsycl-int-footer=", "-fembed-offload-object=", "-fdebug-compilation-dir=",
		"-fcoverage-compilation-dir=",
	}
	// These belong to -header-include-file.
	listingOptions = []string{"-sys-header-deps", "-fshow-skipped-includes", "-header-include-format=textual"}
)

// IsPass reports whether a job of the driver is a SYCL front end that parses one of the sources.
func IsPass(job, sources []string) bool {
	return len(job) > 4 && job[1] == "-cc1" && slices.Contains(sources, job[len(job)-1]) &&
		(slices.Contains(job, "-fsycl-is-device") || slices.Contains(job, "-fsycl-is-host"))
}

// ParsePass takes apart a job for which [IsPass] holds.
func ParsePass(job []string) (*Pass, error) {
	last := len(job) - 1
	if job[last-2] != "-x" || job[last-1] != "c++" {
		return nil, fmt.Errorf("%s is not compiled as C++", job[last])
	}
	p := &Pass{Program: job[0], Source: job[last], IsHost: slices.Contains(job, "-fsycl-is-host")}
	fields := map[string]*string{
		"-o": &p.Output, "-fembed-offload-object=": &p.Embedded,
		"-include-internal-header": &p.Header, "-fsycl-int-header=": &p.Header,
		"-include-internal-footer": &p.Footer, "-fsycl-int-footer=": &p.Footer,
	}
	for rest := job[1 : last-2]; len(rest) > 0; rest = rest[1:] {
		option, value, _ := strings.Cut(rest[0], "=")
		switch {
		case slices.Contains(separateOptions, rest[0]) && len(rest) > 1:
			rest = rest[1:]
			value = rest[0]
		case slices.Contains(joinedOptions, option+"="):
			option += "="
		case slices.Contains(listingOptions, rest[0]):
			continue
		default:
			p.Flags = append(p.Flags, rest[0])
			continue
		}
		if field := fields[option]; field != nil && *field != "" {
			return nil, fmt.Errorf("a front end has %s twice", option)
		} else if field != nil {
			*field = value
		}
	}
	if p.Output == "" || p.Output == "-" || (p.Header == "") != (p.Footer == "") {
		return nil, fmt.Errorf("the front end for %s writes no file, or has only one integration file", p.Source)
	}
	return p, nil
}

// Inputs returns the files of earlier jobs that the pass reads.
func (p *Pass) Inputs() []string {
	if !p.IsHost {
		return nil
	}
	return withoutEmpty(p.Header, p.Footer, p.Embedded)
}

// Outputs returns the files that the pass writes.
func (p *Pass) Outputs() []string {
	if p.IsHost {
		return []string{p.Output}
	}
	return withoutEmpty(p.Output, p.Header, p.Footer)
}

func withoutEmpty(paths ...string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// unforkablePrefixes begin the options that would show the blank main file, or that look at the lines of the prefix.
var unforkablePrefixes = []string{
	"-debug-info-kind", "-fsanitize", "-fprofile", "-fcoverage", "-ftime", "-verify", "-include", "-imacros", "-cuid",
	"-funique-internal-linkage-names", "-fembed-bitcode", "-Wunused-macros", "-Weverything", "-ftrigraphs",
}

var folderOptions = []string{
	"-I", "-iquote", "-isystem", "-idirafter", "-internal-isystem", "-internal-externc-isystem", "-isysroot",
	"-cxx-isystem", "-resource-dir", "-mlink-builtin-bitcode", "-mlink-bitcode-file",
}

// check returns an error if a forked compiler could give another result than the pass.
func (p *Pass) check() error {
	for _, flag := range p.Flags {
		if textmatch.HasAnyPrefix(flag, unforkablePrefixes...) {
			return fmt.Errorf("it has the option %s", flag)
		}
	}
	for _, folder := range cmdline.Values(p.Flags, folderOptions...) {
		if !filepath.IsAbs(folder) {
			return fmt.Errorf("%s is a relative path", folder)
		}
	}
	if !slices.Contains(p.Flags, "-emit-llvm-bc") && !slices.Contains(p.Flags, "-emit-obj") {
		return fmt.Errorf("%s is compiled to neither bitcode nor an object", p.Source)
	}
	if p.IsHost && p.Header == "" {
		return fmt.Errorf("the host pass of %s has no integration header", p.Source)
	}
	return nil
}

// serverArgs returns the command line of a server for passes like this one.
func (p *Pass) serverArgs(home string) []string {
	args := append([]string{p.Program}, p.Flags...)
	start := filepath.Join(home, startFile)
	switch {
	case p.IsHost:
		args = append(args, "-include-internal-header", start, "-include-internal-footer", here(footerFile))
	case p.Header != "":
		args = append(args, "-include", start)
		args = append(args, "-fsycl-int-header="+here(headerFile), "-fsycl-int-footer="+here(footerFile))
	default:
		args = append(args, "-include", start)
	}
	if p.Embedded != "" {
		args = append(args, "-fembed-offload-object="+here(embeddedFile))
	}
	return append(args, "-main-file-name", mainFile, "-o", "-", "-x", "c++", here(mainFile))
}

// links gives the pass's own files by the names that a forked compiler uses for them.
func (p *Pass) links() map[string]string {
	links := map[string]string{outputFile: p.Output, footerFile: p.Footer, embeddedFile: p.Embedded}
	if p.IsHost {
		links[gateFile] = p.Header
	} else {
		links[headerFile] = p.Header
	}
	return links
}
