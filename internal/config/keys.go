package config

import "reflect"

// keyDocs describes each key of e2elit.toml for the reference manual.
var keyDocs = map[string]string{
	"name": "The suite's name, the first part of every test name. Default: SYCL, or the folder's " +
		"name.",
	"profile":       "sycl, or shtest for plain lit. Default: shtest, but sycl in intel/llvm's suite.",
	"suffixes":      "Endings of test files. Default: .cpp for sycl, .test for shtest.",
	"exclude":       "Globs of paths that hold no tests. One without a slash matches a name at any depth.",
	"fast_compile":  "In a SYCL suite, the same as --fast-compile. --no-fast-compile wins.",
	"timeout":       "Seconds for one attempt of a test; 0 for no limit. --timeout wins.",
	"features":      "Features that are always available.",
	"params":        "Defaults for --param.",
	"environment":   "Variables for every test.",
	"substitutions": "Literal keys and their values. They win over built-in ones and may use them.",
	"groups":        "How many tests of each parallelism group may run at once.",
	"rules":         "Settings for the tests that match a glob.",
	"sycl":          "Additions to the tables of the sycl profile.",
	"lint":          "Settings of e2elit lint.",

	"rules.paths":        "Globs of tests or their folders, relative to the suite's root.",
	"rules.requires":     "Entries added to REQUIRES.",
	"rules.unsupported":  "Entries added to UNSUPPORTED.",
	"rules.xfail":        "Entries added to XFAIL.",
	"rules.timeout":      "Seconds for one attempt. The last matching rule wins.",
	"rules.group":        "A parallelism group from [groups].",
	"rules.multi_device": "The tests use all GPUs behind a selector, so --spread leaves them alone.",

	"sycl.tools":          "Programs whose bare name becomes their path in the toolchain.",
	"sycl.feature_tools":  "The same, and the name is a feature if the program is found.",
	"sycl.build_features": "Features that build-only can decide. A final * stands for any ending.",
	"sycl.run_markers":    "Further texts that make a line a run line, which is executed once.",
	"sycl.directives": "Further directives, each one of: requires, ignore, or the driver format lin, win or " +
		"cpu.",
	"sycl.probes":   "Compiles that decide a feature. One with a built-in probe's feature replaces it.",
	"sycl.aliases":  "Other names of an architecture, by the name that sycl-ls prints.",
	"sycl.families": "Architectures that have a family feature.",

	"sycl.probes.feature":   "The feature's name.",
	"sycl.probes.arguments": "The compiler's arguments, as on a RUN line: %s is the source, %t a file to write.",
	"sycl.probes.source":    "The text of the source file.",

	"lint.disable":        "Rules to switch off.",
	"lint.known_features": "Features that exist although nothing here defines them.",
	"lint.baseline":       "A file of findings to accept, relative to the suite's root.",
}

// A Key describes one key of the file.
type Key struct{ Name, Type, Doc string }

// Keys lists every key of e2elit.toml, nested ones with dots.
func Keys() []Key { return keysOf(reflect.TypeFor[File](), "") }

func keysOf(table reflect.Type, prefix string) (keys []Key) {
	for field := range table.Fields() {
		if field.Tag.Get("toml") == "-" {
			continue
		}
		name := prefix + field.Tag.Get("toml")
		keys = append(keys, Key{name, typeName(field.Type), keyDocs[name]})
		inner := field.Type
		if inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct {
			keys = append(keys, keysOf(inner, name+".")...)
		}
	}
	return keys
}

func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "list of " + typeName(t.Elem()) + "s"
	case reflect.Map, reflect.Struct:
		return "table"
	case reflect.Pointer: // only numbers are optional
		return "number"
	case reflect.Bool:
		return "boolean"
	default:
		return "string"
	}
}

func keyNames() (names []string) {
	for _, key := range Keys() {
		names = append(names, key.Name)
	}
	return names
}
