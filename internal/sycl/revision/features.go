package revision

import (
	"regexp"
	"strings"
)

var (
	// featureChange has what a statement puts into a set of features as its group.
	featureChange = regexp.MustCompile(`(?s)features(?:\[[^\]\n]*\])?\s*(?:\.add\(|\.update\(|\|=)(.*)`)
	// wholeName matches a literal that is a whole item of a list, a call or an assignment. The operand of a
	// comparison or of +, and the value of a keyword argument, are no such items.
	wholeName = regexp.MustCompile(`(?:^|[(\[{,:]|\s=\s|\belse\b)\s*["']([A-Za-z][-+=.\w]*)["']\s*(?:$|[)\]},:]|if\b)`)
	// otherCall matches a method call or a path, whose literals say how to compute a name.
	otherCall = regexp.MustCompile(`\.\w+\([^()]*\)`)
	// loneVariable has the variable as its group if a value is one, as in name, tool.key or table.items().
	loneVariable = regexp.MustCompile(`^\s*([A-Za-z_]\w*)(?:\.\w+(?:\(\))?|\[[^\]]*\])?\s*[):]?\s*$`)
	// tableName matches the features that upstream keeps in tables, and adds by a device's properties.
	tableName    = regexp.MustCompile(`^(gpu|target|aspect|arch|sg|any-device-is|any-target-is)-[-\w.]*[^-_]$`)
	architecture = regexp.MustCompile(`^(intel|nvidia|amd)_[gc]pu_\w*[^_]$`)
)

// featuresAlias matches a statement such as available = config.available_features.
var featuresAlias = regexp.MustCompile(`(?m)^\s*(\w+)\s*=\s*([\w.]*features(?:\[[^\]\n]*\])?)\s*$`)

// withoutAliases returns the code with each set of features written out where it is changed through a variable.
func (f pythonFile) withoutAliases() pythonFile {
	for _, alias := range featuresAlias.FindAllStringSubmatch(f.code, -1) {
		change := regexp.MustCompile(`(^|[^\w.])` + alias[1] + `(\.(?:add|update|discard|remove)\(|\s*\|=)`)
		f.code = change.ReplaceAllString(f.code, "${1}"+strings.ReplaceAll(alias[2], "$", "$$")+"${2}")
	}
	return f
}

// CodeWithoutAliases returns a Python file's code without its comments,
// and with each set of features written out where it is changed through a variable.
func CodeWithoutAliases(text string) string { return scanPython(text).withoutAliases().code }

// maxHops bounds how many variables are followed back from a change of a set of features.
const maxHops = 3

// indirectFeatures returns the names that may reach a set of features other than as the argument of add.
func indirectFeatures(file pythonFile) (names []string) {
	statements := file.statements()
	for i, statement := range statements {
		if change := featureChange.FindStringSubmatch(statement); change != nil {
			names = append(names, namesIn(change[1], statements, i, maxHops)...)
		}
	}
	for _, text := range file.strings {
		if text == "target-all" { // a value of sycl_build_targets
			continue
		}
		if tableName.MatchString(text) {
			names = append(names, text)
		} else if architecture.MatchString(text) {
			names = append(names, "arch-"+text)
		}
		if target, isTarget := strings.CutPrefix(text, "target-"); isTarget && tableName.MatchString(text) {
			names = append(names, "any-target-is-"+target)
		}
	}
	return names
}

// namesIn returns the names that a value in the statement at an index may have.
func namesIn(value string, statements []string, index, hops int) (names []string) {
	variable := loneVariable.FindStringSubmatch(value)
	if variable == nil {
		// Each comma is doubled, because it ends one match and begins the next.
		items := strings.ReplaceAll(otherCall.ReplaceAllString(value, ""), ",", ",,")
		for _, literal := range wholeName.FindAllStringSubmatch(items, -1) {
			names = append(names, literal[1])
		}
		return names
	}
	if hops == 0 {
		return nil
	}
	word := `\b` + variable[1] + `\b`
	binding := regexp.MustCompile(`(?s)^(?:` + word + `\s*=|for\b[\w\s,()]*` + word + `[\w\s,()]*?\sin\s)(.*)`)
	function := regexp.MustCompile(`(?s)^def\s+(\w+)\(.*` + word)
	for i := index - 1; i >= 0; i-- {
		if bound := binding.FindStringSubmatch(statements[i]); bound != nil {
			return namesIn(bound[1], statements, i, hops-1)
		}
		if defined := function.FindStringSubmatch(statements[i]); defined != nil {
			return namesInCalls(defined[1], statements, hops-1)
		}
	}
	return nil
}

func namesInCalls(function string, statements []string, hops int) (names []string) {
	for i, statement := range statements {
		if _, arguments, found := strings.Cut(statement, function+"("); found && !strings.HasPrefix(statement, "def ") {
			names = append(names, namesIn(arguments, statements, i, hops)...)
		}
	}
	return names
}
