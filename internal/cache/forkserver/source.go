package forkserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/scan"
)

// A source is a test's text, split between a server and a forked compiler.
type source struct {
	prefix string // its leading #define and #include <> lines, through the first SYCL header
	rest   string // the main file of the forked compiler
}

var (
	// A line comment that ends in a backslash goes on in the next line, as RUN lines often do.
	spaceOrComment = regexp.MustCompile(
		`^(?:\s+|//(?:[^\r\n]*\\[ \t]*\r?\n)*(?:[^\r\n]*[^\\\s])?[ \t]*\r?\n|/\*(?s:.*?)\*/)*`)
	splitCommentEnd = regexp.MustCompile(`\*\\[ \t]*\r?\n`)
	// A directive may be followed only by a line comment.
	directiveLine = regexp.MustCompile(`^#[ \t]*(\w+)[ \t]*([^\r\n]*)\r?\n`)
	headerName    = regexp.MustCompile(`^(?:<([^<>\\]+)>|"([^"\\]+)")[ \t]*(?://[^\\]*)?$`)
	// The prefix leaves a guard out, so its name must be one that no other header asks about.
	guardName     = regexp.MustCompile(`^[A-Za-z_]\w*(_H|_HPP|_HXX|_INCLUDED)_*$`)
	macroName     = regexp.MustCompile(`^\w+`)
	quotedInclude = regexp.MustCompile(`(?m)^([ \t]*#[ \t]*include[ \t]*)"([^"\r\n]+)"`)
)

var errNoPrefix = errors.New("it does not begin with a SYCL header")

// readSource splits the source of a pass.
func readSource(p *Pass) (source, error) {
	if !filepath.IsAbs(p.Source) || strings.ContainsAny(p.Source, "\"\\*\r\n") {
		return source{}, errors.New("its path is relative, or cannot be written in an #include")
	}
	data, err := os.ReadFile(p.Source)
	if err != nil {
		return source{}, err
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	if !strings.HasSuffix(text, "\n") || strings.HasSuffix(strings.TrimSpace(text), `\`) {
		return source{}, errors.New("its last line has no end") // which the blank text after it would hide
	}
	finder := prefixFinder{
		userDirs: cmdline.Values(p.Flags, "-I", "-iquote"), defined: cmdline.Values(p.Flags, "-D"),
	}
	rest, err := finder.takeFrom(text, p.Source, 0)
	if err != nil {
		return source{}, err
	}
	if rest, err = withAbsoluteIncludes(rest, p.Source); err != nil {
		return source{}, err
	}
	rest = `#line 1 "` + p.Source + "\"\n" + rest
	if len(rest) >= mainFileSize-1 {
		return source{}, errors.New("it is larger than 1 MiB")
	}
	return source{prefix: finder.prefix.String(), rest: rest}, nil
}

// A prefixFinder collects the directives that a source begins with.
//
// Those of the source itself are removed from it. Those of a local header are read a second time, when the source
// includes that header, so they must do nothing then: they may name only the standard's and SYCL's own headers,
// and no macro may be defined after the first of those.
type prefixFinder struct {
	userDirs []string // a header in these is not a system header, and may draw warnings
	defined  []string // the values of -D, and the macros so far

	prefix        strings.Builder
	repeatsHeader bool // the prefix has an #include that will be read again
}

const maxHeaderDepth = 8

// takeFrom follows a file up to the first SYCL header. It returns the file's text without the directives it took.
func (f *prefixFinder) takeFrom(text, path string, depth int) (rest string, err error) {
	var kept strings.Builder
	guard := ""
	for {
		space := spaceOrComment.FindString(text)
		kept.WriteString(space)
		line := directiveLine.FindStringSubmatch(text[len(space):])
		if line == nil || splitCommentEnd.MatchString(space) {
			return "", errNoPrefix
		}
		text = text[len(space)+len(line[0]):]
		keyword, argument := line[1], strings.TrimSpace(line[2])
		name := headerName.FindStringSubmatch(argument)
		switch {
		case depth > 0 && keyword == "pragma" && argument == "once":
		case depth > 0 && keyword == "ifndef" && guard == "" && f.isGuard(argument, text):
			guard = argument
		case keyword == "define" && guard != "" && argument == guard:
			f.defined = append(f.defined, guard)
		case keyword == "define" && argument != "" && !f.repeatsHeader && !strings.ContainsAny(argument, `\/`):
			f.defined = append(f.defined, argument)
			f.prefix.WriteString("#define " + argument + "\n")
		case keyword != "include" || name == nil:
			return "", errNoPrefix
		case name[2] != "":
			return kept.String() + line[0] + text, f.takeFromHeader(besideOf(path, name[2]), depth+1)
		case !f.canShare(name[1], depth):
			return "", errNoPrefix
		default:
			f.repeatsHeader = depth > 0
			f.prefix.WriteString("#include <" + name[1] + ">\n")
			if strings.HasPrefix(name[1], "sycl/") {
				return kept.String() + "\n" + text, nil
			}
		}
		kept.WriteString("\n")
	}
}

func (f *prefixFinder) takeFromHeader(path string, depth int) error {
	text, err := os.ReadFile(path)
	if err != nil || depth > maxHeaderDepth {
		return errNoPrefix
	}
	_, err = f.takeFrom(strings.TrimPrefix(string(text), "\ufeff"), path, depth)
	return err
}

// isGuard reports whether `#ifndef name`, before the given text, is an include guard that lets the text in.
func (f *prefixFinder) isGuard(name, text string) bool {
	next := directiveLine.FindStringSubmatch(text[len(spaceOrComment.FindString(text)):])
	isDefined := slices.ContainsFunc(f.defined, func(macro string) bool { return macroName.FindString(macro) == name })
	isDefinedNext := next != nil && next[1] == "define" && strings.TrimSpace(next[2]) == name
	return isDefinedNext && guardName.MatchString(name) && !isDefined
}

func (f *prefixFinder) canShare(header string, depth int) bool {
	isUsers := slices.ContainsFunc(f.userDirs, func(dir string) bool { return isFile(filepath.Join(dir, header)) })
	isStandard := !strings.ContainsAny(header, "./")
	return !isUsers && (depth == 0 || isStandard || strings.HasPrefix(header, "sycl/"))
}

// besideOf spells the path of a header as clang does when it finds it beside the file that includes it.
func besideOf(includer, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return includer[:strings.LastIndexByte(includer, '/')+1] + name
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// withAbsoluteIncludes makes a text find the headers beside its source, although it is compiled somewhere else.
func withAbsoluteIncludes(text, path string) (string, error) {
	// In a raw string, a line that looks like a directive is data.
	code, _, _ := strings.Cut(text, `R"`)
	text = quotedInclude.ReplaceAllStringFunc(code, func(line string) string {
		parts := quotedInclude.FindStringSubmatch(line)
		if header := besideOf(path, parts[2]); isFile(header) {
			return parts[1] + `"` + header + `"`
		}
		return line
	}) + text[len(code):]

	found := scan.Source([]byte(text))
	if found.Computed || len(found.Embeds) > 0 || strings.Contains(code, "\\\n#") {
		return "", errors.New("it has a computed #include or an #embed")
	}
	for _, name := range slices.Concat(found.Includes, found.Probes) {
		if name.Quoted && !filepath.IsAbs(name.Path) && isFile(besideOf(path, name.Path)) {
			return "", fmt.Errorf("it looks for %q in a way that cannot be redirected", name.Path)
		}
	}
	return text, nil
}

var definedMacro = regexp.MustCompile(`(?m)^#define (\w+)`)

// hostPrefix returns the directives that an integration header begins with, and then the source's own prefix.
// The rest of that header is parsed after both, so it must not mention a macro of the source.
func hostPrefix(header, sourcePrefix string) (string, error) {
	for _, macro := range definedMacro.FindAllStringSubmatch(sourcePrefix, -1) {
		if regexp.MustCompile(`\b` + macro[1] + `\b`).MatchString(header) {
			return "", fmt.Errorf("its macro %s would reach into the integration header", macro[1])
		}
	}
	var prefix strings.Builder
	for line := range strings.Lines(header) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "#") {
			prefix.WriteString(line)
		} else if trimmed != "" && !strings.HasPrefix(trimmed, "//") {
			break
		}
	}
	return prefix.String() + sourcePrefix, nil
}
