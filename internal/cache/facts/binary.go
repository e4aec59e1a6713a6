package facts

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// A Binary is what the loader and the linker see in a file.
type Binary struct {
	IsLinkerScript bool     // what a linker takes a file for that is not ELF, bitcode or an archive
	IsThin         bool     // an archive whose members are other files
	Loader         string   // the dynamic loader that a program names
	Needed         []string // shared libraries
	RunPath        []string // where to look for them, $ORIGIN unexpanded
	Interface      string   // for a shared library, a digest of all that a link can take from it
	IsInstrumented bool     // it holds the runtime of a sanitizer or of profiling

	// Variables describes each exported variable's alignment, protection and aliases.
	// They shift with any rebuild, and matter only to a program that holds a copy of the variable.
	Variables map[string]string
}

// interfacePrefix tells an Interface from the digest of a file's bytes.
const interfacePrefix = "interface "

func startsWith(file io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	_, err := file.ReadAt(start, 0)
	return err == nil && bytes.Equal(start, []byte(magic))
}

func readBinary(file *os.File) (Binary, error) {
	if !startsWith(file, elf.ELFMAG) {
		isScript := !startsWith(file, "!<") && !startsWith(file, "BC\xc0\xde")
		return Binary{IsLinkerScript: isScript, IsThin: startsWith(file, "!<thin>")}, nil
	}
	object, err := elf.NewFile(file)
	if err != nil {
		return Binary{}, err
	}
	var binary Binary
	binary.IsInstrumented, err = isInstrumented(object)
	if err != nil || object.SectionByType(elf.SHT_DYNAMIC) == nil {
		return binary, err
	}
	needed, neededErr := object.DynString(elf.DT_NEEDED)
	rpath, rpathErr := object.DynString(elf.DT_RPATH)
	runpath, runpathErr := object.DynString(elf.DT_RUNPATH)
	soname, sonameErr := object.DynString(elf.DT_SONAME)
	if err := errors.Join(neededErr, rpathErr, runpathErr, sonameErr); err != nil {
		return Binary{}, err
	}
	binary.Needed = needed
	if section := object.Section(".interp"); section != nil {
		name, err := section.Data()
		if err != nil {
			return Binary{}, err
		}
		binary.Loader = string(bytes.TrimRight(name, "\x00"))
	}
	for _, list := range slices.Concat(rpath, runpath) {
		binary.RunPath = append(binary.RunPath, strings.Split(list, ":")...)
	}
	// Only a shared library's symbols matter, and reading those of a program such as the compiler is slow.
	if object.Type != elf.ET_DYN || len(soname) == 0 && binary.Loader != "" {
		return binary, nil
	}
	symbols, err := object.DynamicSymbols()
	if err != nil {
		return Binary{}, err
	}
	lines, err := linkWarnings(object)
	for _, symbol := range symbols {
		lines = append(lines, describe(symbol))
	}
	slices.Sort(lines)
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %d %q %q %q\n%s",
		object.Class, object.Machine, object.OSABI, soname, needed, binary.RunPath, strings.Join(lines, "\n")))
	binary.Interface = interfacePrefix + string(sum[:])
	binary.Variables = variableLayouts(object, symbols)
	return binary, err
}

// InstrumentationVariables are read only by a program that was built with a sanitizer or for profiling.
var InstrumentationVariables = strings.Fields(`LLVM_PROFILE_FILE SANITIZER_IGNORE_CVE_2016_2143
	ASAN_OPTIONS HWASAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS RTSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS
	ASAN_SYMBOLIZER_PATH HWASAN_SYMBOLIZER_PATH LSAN_SYMBOLIZER_PATH MSAN_SYMBOLIZER_PATH TSAN_SYMBOLIZER_PATH
	UBSAN_SYMBOLIZER_PATH`)

// isInstrumented looks among the constants for the names that those runtimes pass to getenv.
func isInstrumented(object *elf.File) (bool, error) {
	section := object.Section(".rodata")
	if section == nil || object.Type == elf.ET_REL {
		return false, nil
	}
	data, err := section.Data()
	hasName := func(end string) bool { return bytes.Contains(data, []byte(end+"\x00")) }
	return hasName("SAN_OPTIONS") || hasName("LLVM_PROFILE_FILE"), err
}

// describe leaves out addresses and the sizes of functions, which no link records.
func describe(symbol elf.Symbol) string {
	var size, value uint64
	if kind := elf.ST_TYPE(symbol.Info); kind != elf.STT_FUNC && kind != elf.STT_GNU_IFUNC {
		size = symbol.Size
	}
	if symbol.Section == elf.SHN_ABS {
		value = symbol.Value
	}
	hidden := symbol.HasVersion && symbol.VersionIndex.IsHidden()
	return fmt.Sprintf("%s@%s %s %t %d %d %t %d %d", symbol.Name, symbol.Version, symbol.Library, hidden,
		symbol.Info, symbol.Other, symbol.Section == elf.SHN_UNDEF, size, value)
}

// linkWarnings returns the messages that a library has the linker print.
func linkWarnings(object *elf.File) ([]string, error) {
	var warnings []string
	for _, section := range object.Sections {
		if strings.HasPrefix(section.Name, ".gnu.warning") {
			text, err := section.Data()
			if err != nil {
				return nil, err
			}
			warnings = append(warnings, section.Name+" "+string(text))
		}
	}
	return warnings, nil
}

// variableLayouts computes Binary.Variables.
func variableLayouts(object *elf.File, symbols []elf.Symbol) map[string]string {
	symbols = slices.DeleteFunc(slices.Clone(symbols), func(symbol elf.Symbol) bool {
		isDefined := symbol.Section != elf.SHN_UNDEF && int(symbol.Section) < len(object.Sections)
		return !isDefined || elf.ST_TYPE(symbol.Info) != elf.STT_OBJECT
	})
	slices.SortStableFunc(symbols, func(a, b elf.Symbol) int {
		return strings.Compare(a.Name+a.Version, b.Name+b.Version)
	})
	aliases := map[uint64][]string{}
	for _, symbol := range symbols {
		aliases[symbol.Value] = append(aliases[symbol.Value], symbol.Name)
	}
	variables := map[string]string{}
	for _, symbol := range symbols {
		section := object.Sections[symbol.Section]
		bits := symbol.Value | section.Addralign
		alignment := bits & -bits // the lowest bit that is set
		others := slices.Clone(aliases[symbol.Value])
		others = slices.DeleteFunc(others, func(name string) bool { return name == symbol.Name })
		variables[symbol.Name] += fmt.Sprintf("%d %s %s;", alignment, section.Name, others)
	}
	return variables
}
