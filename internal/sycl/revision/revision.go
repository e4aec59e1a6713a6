// Package revision reads facts from the text of the Python files of intel/llvm's suite, without running them.
// The facts are therefore the same on every machine, also for commands that have no toolchain.
package revision

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ConfigName is the name of the suite's own configuration file.
const ConfigName = "lit.cfg.py"

// A Revision describes one checkout of the suite. The zero value describes a suite without such files.
type Revision struct {
	// ConfigFile is the path of lit.cfg.py. It is "" unless format.py beside it defines upstream's test format.
	ConfigFile string
	// Features are those that lit.cfg.py adds or removes by name. A final * stands for any ending.
	Features []string
	// PossibleFeatures are Features, and the names that reach a set of features through a list, a loop or a function.
	PossibleFeatures []string
	// Strings are the texts of the one-line string literals in lit.cfg.py, sorted.
	Strings []string
	// Substitutions are the keys, such as %{build}, that lit.cfg.py or format.py has as a string literal, sorted.
	Substitutions []string
	// BeforeAOTTarget says that the suite builds ahead of time for spir64_gen, and does not know gpu_aot_target.
	BeforeAOTTarget bool
	// RunMarkers make a line a run line in this revision only.
	RunMarkers []string
}

const legacyRunMarker = "%if run-mode"

var (
	newAOTParameter = regexp.MustCompile(`\bgpu_aot_target\b`)
	oldAOTNames     = regexp.MustCompile(`\b(gpu_aot_target_opts|spir64_gen)\b`)
	substitutionKey = regexp.MustCompile(`^%(\{[\w-]+\}|<[\w-]+>|[A-Za-z][\w-]+)$`)
)

// Read describes the suite whose source folder is dir. A file that cannot be read counts as absent.
func Read(dir string) Revision {
	formatText, _ := os.ReadFile(filepath.Join(dir, "format.py"))
	format := scanPython(string(formatText))
	var r Revision
	if strings.Contains(format.code, legacyRunMarker) {
		r.RunMarkers = []string{legacyRunMarker}
	}
	configText, err := os.ReadFile(filepath.Join(dir, ConfigName))
	if err != nil || !strings.Contains(format.code, "class SYCLEndToEndTest") {
		return r
	}
	config := scanPython(string(configText)).withoutAliases()
	r.ConfigFile = filepath.Join(dir, ConfigName)
	r.Features = namedFeatures(config.code)
	r.PossibleFeatures = sortedSet(slices.Concat(r.Features, indirectFeatures(config)))
	r.Strings = sortedSet(config.strings)
	r.Substitutions = substitutionKeys(slices.Concat(config.strings, format.strings))
	both := config.code + "\n" + format.code
	r.BeforeAOTTarget = oldAOTNames.MatchString(both) && !newAOTParameter.MatchString(both)
	return r
}

var unescapeBraces = strings.NewReplacer(`\\{`, "{", `\\}`, "}", `\{`, "{", `\}`, "}")

// substitutionKeys returns the literals that are keys. A key is a pattern, so its braces may be escaped.
func substitutionKeys(literals []string) (keys []string) {
	for _, text := range literals {
		key := unescapeBraces.Replace(text)
		if substitutionKey.MatchString(key) && key != "%if" && key != "%else" {
			keys = append(keys, key)
		}
	}
	return sortedSet(keys)
}

// featureCall matches a call such as features.add("name"), or features.add("prefix-" + x).
// Its groups are the literal's text, and the operator that makes it a prefix.
var featureCall = regexp.MustCompile(
	`features(?:\[[^\]\n]*\])?\.(?:add|discard|remove)\(\s*f?["']([^"'\n]*)["']\s*(\+?)`)

func namedFeatures(code string) (names []string) {
	for _, call := range featureCall.FindAllStringSubmatch(code, -1) {
		name, isPrefix := call[1], call[2] != ""
		if field := strings.IndexAny(name, "{%"); field >= 0 { // of an f-string, str.format or the % operator
			name, isPrefix = name[:field], true
		}
		switch {
		case name == "":
		case isPrefix:
			names = append(names, name+"*")
		default:
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
