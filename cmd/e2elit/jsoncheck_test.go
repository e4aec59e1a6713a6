//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// readJSON returns the values in a file: one, or one for each line of an event file.
func readJSON(ts *testscript.TestScript, file string) (values []map[string]any) {
	for decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(file))); decoder.More(); {
		var value map[string]any
		if err := decoder.Decode(&value); err != nil {
			ts.Fatalf("%s: %v", file, err)
		}
		values = append(values, value)
	}
	if len(values) == 0 {
		ts.Fatalf("%s is empty", file)
	}
	return values
}

// visitJSON calls visit for a value and everything in it. A path is like ".tests[2].name".
func visitJSON(path string, value any, visit func(path string, value any)) {
	visit(path, value)
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			visitJSON(path+"."+key, item, visit)
		}
	case []any:
		for i, item := range value {
			visitJSON(fmt.Sprintf("%s[%d]", path, i), item, visit)
		}
	}
}

// jsonValues maps each path to its value. An object may gain keys, so only its type stands for it.
func jsonValues(document map[string]any) map[string]string {
	values := map[string]string{}
	visitJSON("", document, func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			values[path] = "an object"
		case []any:
			values[path] = fmt.Sprint("a list of ", len(value))
		default:
			values[path] = fmt.Sprintf("%#v", value)
		}
	})
	return values
}

func includesJSON(ts *testscript.TestScript, _ bool, args []string) {
	whole := jsonValues(readJSON(ts, args[0])[0])
	part := readJSON(ts, args[1])[0]
	for _, key := range args[2:] {
		delete(part, key)
	}
	var differences []string
	for path, want := range jsonValues(part) {
		if got := whole[path]; got != want {
			differences = append(differences, fmt.Sprintf("%s is <%s>, want <%s>", path, got, want))
		}
	}
	if len(differences) > 0 {
		slices.Sort(differences)
		ts.Fatalf("%s lacks values of %s:\n%s", args[0], args[1], strings.Join(differences, "\n"))
	}
}

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	// buildID is a key of a manifest's "builds": a hash that depends on the folder of the run.
	buildID = regexp.MustCompile(`^\.builds\.\w+`)
)

// jsonKeysIn returns sorted lines like "report .tests[].name string" for the JSON files in some folders.
// The first word is the file's name up to a dash or dot, so files of one format share their lines.
func jsonKeysIn(ts *testscript.TestScript, folders ...string) []string {
	keys := map[string]bool{}
	for _, folder := range folders {
		files, err := filepath.Glob(filepath.Join(ts.MkAbs(folder), "*.json*"))
		ts.Check(err)
		for _, file := range files {
			format, _, _ := strings.Cut(strings.ReplaceAll(filepath.Base(file), ".", "-"), "-")
			for _, document := range readJSON(ts, file) {
				addJSONKeys(keys, format, document)
			}
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

func addJSONKeys(keys map[string]bool, format string, document map[string]any) {
	if event, ok := document["event"].(string); ok {
		format += ":" + event
	}
	visitJSON("", document, func(path string, value any) {
		path = buildID.ReplaceAllString(listIndex.ReplaceAllString(path, "[]"), ".builds.*")
		if path != "" && value != nil {
			keys[format+" "+path+" "+jsonType(value)] = true
		}
	})
}

func jsonType(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "list"
	case float64:
		return "number"
	}
	return fmt.Sprintf("%T", value)
}
