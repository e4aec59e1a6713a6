package cmdline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/textmatch"
)

// A form says how an option's value is written.
type form int

const (
	joined   form = 1 << iota // -Ivalue
	separate                  // -I value
	targeted                  // -Xname value, or -Xname=target value
)

type valuedOption struct {
	name string
	form form
	take func(p *parser, value string) error
}

// valuedOptions is searched in order.
var valuedOptions = append([]valuedOption{
	{"-o", separate, (*parser).setOutput},
	{"-x", joined | separate, (*parser).setLanguage},
	{"-U", joined | separate, ignore},
	{"-I", joined | separate, (*parser).addIncludeDir},
	{"-isystem", joined | separate, (*parser).addIncludeDir},
	{"-iquote", joined | separate, (*parser).addIncludeDir},
	{"-idirafter", joined | separate, (*parser).addIncludeDir},
	{"--embed-dir=", joined, (*parser).addIncludeDir},
	{"-include", separate, ignore}, // the driver's jobs show which files this and the next few name
	{"-imacros", separate, ignore},
	{"-L", joined | separate, ignore},
	{"-l", joined | separate, ignore},
	{"-rpath", separate, ignore},
	{"-target", separate, ignore},
	{"-fp-model", separate, ignore},
	{"--sysroot=", joined, (*parser).addRoot},
	{"--sysroot", separate, (*parser).addRoot},
	{"--gcc-toolchain=", joined, (*parser).addRoot},
	{"--gcc-install-dir=", joined, (*parser).addRoot},
	{"--config=", joined, (*parser).addConfig},
	{"--config", separate, (*parser).addConfig},
	{"-fsanitize-ignorelist=", joined, (*parser).addFile},
	{"-fsycl-targets=", joined, (*parser).addTargets},
	{"-Wl,", joined, (*parser).addLinkerArgs},
	{"-Xlinker", separate, (*parser).addLinkerArg},
	{"-Xclang", separate, checkFrontendOption},
	{"-Xarch_device", separate, (*parser).checkDeviceFrontend},
	{"-Xarch_host", separate, (*parser).checkForwarded},
	{"-Xsycl-target-frontend", targeted, (*parser).checkDeviceFrontend},
	{"-Xspirv-translator", targeted, checkTranslatorOptions},
	{"-Xsycl-target-backend", targeted, (*parser).readBackendOptions},
	{"-Xs", separate, (*parser).readBackendOptions},
	{"-Xsycl-target-linker", targeted, (*parser).readDeviceLinkerOptions},
}, deviceOptions...)

func (p *parser) valued(arg string, options []valuedOption) error {
	for _, option := range options {
		isSeparate := option.form&separate != 0 && arg == option.name
		isTargeted := option.form == targeted && optionName(arg) == option.name
		if isSeparate || isTargeted {
			if len(p.rest) == 0 {
				return fmt.Errorf("%s lacks its value", option.name)
			}
			_, p.optionTarget, _ = strings.Cut(arg, "=")
			return option.take(p, p.next())
		}
		if value, ok := strings.CutPrefix(arg, option.name); ok && option.form&joined != 0 {
			return option.take(p, value)
		}
	}
	return unknown(arg)
}

func ignore(*parser, string) error { return nil }

func add(list *[]string, values ...string) error {
	*list = append(*list, values...)
	return nil
}

func (p *parser) setOutput(path string) error {
	p.output = path
	return nil
}

func (p *parser) addMacro(definition string) error { return add(&p.line.Macros, definition) }

func (p *parser) addFile(path string) error { return add(&p.line.Files, path) }

func (p *parser) addTargets(list string) error { return add(&p.targets, strings.Split(list, ",")...) }

func (p *parser) addLinkerArgs(list string) error {
	return add(&p.linkerArgs, strings.Split(list, ",")...)
}

func (p *parser) addLinkerArg(arg string) error { return add(&p.linkerArgs, arg) }

func (p *parser) setLanguage(language string) error {
	if !sourceLanguages[language] && language != "none" {
		return unknown("-x", language)
	}
	p.language = language
	return nil
}

func (p *parser) addIncludeDir(dir string) error {
	if textmatch.HasAnyPrefix(dir, "=", "-", "$SYSROOT") {
		return unknown("-I", dir)
	}
	return add(&p.line.IncludeDirs, dir)
}

func (p *parser) addRoot(dir string) error { return add(&p.line.Roots, dir) }

// addConfig accepts a path, but not a name that the driver would search for.
func (p *parser) addConfig(path string) error {
	if !strings.Contains(path, "/") {
		return unknown("--config", path)
	}
	return p.addFile(path)
}

func checkFrontendOption(_ *parser, option string) error {
	if frontendOptions[optionName(option)] || isFeature(option) {
		return nil
	}
	return unknown("-Xclang", option)
}

func checkBackendOption(_ *parser, option string) error {
	if textmatch.HasAnyPrefix(strings.TrimLeft(option, "-"), backendPrefixes...) &&
		!strings.Contains(option, "debugify") {
		return nil
	}
	return unknown("-mllvm", option)
}

func checkTranslatorOptions(_ *parser, options string) error {
	for _, option := range Split(options) {
		if !slices.Contains([]string{"spirv-ext", "spirv-max-version"}, optionName(strings.TrimLeft(option, "-"))) {
			return unknown("-Xspirv-translator", option)
		}
	}
	return nil
}

// checkForwarded reads the options that are meant for one pass.
func (p *parser) checkForwarded(options string) error {
	words := Split(options)
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case strings.HasPrefix(word, "-D") && len(word) > 2:
			p.line.Macros = append(p.line.Macros, word[2:])
		case word == "-mllvm" && i+1 < len(words) && checkBackendOption(p, words[i+1]) == nil:
			i++
		case strings.HasPrefix(word, "-mllvm=") && checkBackendOption(p, word[len("-mllvm="):]) == nil:
		case !isPlain(word):
			return unknown(word)
		}
	}
	if usesHostCPU(options) {
		p.line.UsesHostCPU = true
	}
	return nil
}

func usesHostCPU(options string) bool {
	return strings.Contains(options, "=native") || strings.Contains(strings.ToLower(options), "-xhost")
}

func (p *parser) checkLinkerArgs() error {
	for args := p.linkerArgs; len(args) > 0; args = args[1:] {
		if textmatch.HasAnyPrefix(args[0], "-L", "-l") && len(args[0]) > 2 {
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		takesValue, known := linkerOptions[name]
		if !known || !strings.HasPrefix(args[0], "-") || value == "uuid" {
			return unknown("-Wl," + args[0])
		}
		if takesValue && !hasValue && len(args) > 1 {
			args = args[1:]
			value = args[0]
		}
		if name == "version-script" || name == "dynamic-list" {
			p.line.Files = append(p.line.Files, value)
		}
	}
	return nil
}
