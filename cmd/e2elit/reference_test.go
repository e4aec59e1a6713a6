//go:build unix

package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/substitutions"
)

var update = flag.Bool("update", false, "rewrite docs/reference/options.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/reference/options.md"
	var page reference
	page.text("# Options, statuses, keys and names\n\n`make docs` generates this page from the code.")
	page.commands()
	page.text("## Exit statuses\n\n" + aboutExitStatuses)
	page.table("Status", "Meaning")
	for _, exit := range exitStatuses {
		page.row(exit.status, exit.meaning)
	}
	page.configuration()
	profile := sycl.NewProfile(config.SYCL{})
	page.features(t, profile)
	page.substitutions(profile)
	want := strings.TrimSpace(page.String()) + "\n"
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is out of date; run `make docs`", path)
	}
}

type reference struct{ strings.Builder }

func (r *reference) text(text string) { fmt.Fprintf(r, "\n%s\n", text) }

func (r *reference) table(headings ...string) {
	r.text("| " + strings.Join(headings, " | ") + " |\n" + strings.Repeat("|---", len(headings)) + "|")
}

func (r *reference) row(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(r, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	r.WriteString("|\n")
}

func code(items ...string) string {
	if text := strings.TrimSpace(strings.Join(items, "`, `")); text != "" {
		return "`" + text + "`"
	}
	return ""
}

func (r *reference) commands() {
	root := newRootCommand()
	common := map[string]bool{}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		r.text("## " + command.CommandPath() + "\n\n    " + command.UseLine() + "\n\n" + command.Short + ".")
		var shared []string
		var own [][2]string
		for _, section := range helpSections(command) {
			if command == root {
				r.table(section.title, "")
			}
			for _, option := range section.flags {
				switch key := option.Name + option.Usage; {
				case command == root:
					common[key] = true
					r.row(code(spelling(option)), option.Usage)
				case common[key]:
					shared = append(shared, "--"+option.Name)
				default:
					own = append(own, [2]string{spelling(option), option.Usage})
				}
			}
		}
		if len(own) > 0 {
			r.table("Option", "")
		}
		for _, option := range own {
			r.row(code(option[0]), option[1])
		}
		if command != root && command.Flags().Lookup("help-all") != nil {
			r.text("It also takes every option of a run.")
		} else if len(shared) > 0 {
			r.text("These options are as for a run: " + code(shared...) + ".")
		}
	}
}

func (r *reference) configuration() {
	r.text("## e2elit.toml")
	r.table("Key", "Type", "Meaning")
	for _, key := range config.Keys() {
		r.row(code(key.Name), key.Type, key.Doc)
	}
}

func (r *reference) features(t *testing.T, profile *sycl.Profile) {
	var names struct{ Backends, Types, Device, Aspects []string }
	data, err := os.ReadFile("../../internal/sycl/vocabulary/vocabulary.toml")
	if err == nil {
		err = toml.Unmarshal(data, &names)
	}
	if err != nil {
		t.Fatal(err)
	}
	r.text("## Features\n\n[The SYCL profile](sycl.md#features) says when each holds. " +
		"`host=None` and `target=None` are what intel/llvm's suite has for lit's host and target triples.")
	r.table("Kind", "Names")
	r.row("Features that build-only can decide too", code(features.NewSet(profile.BuildFeatures...).Sorted()...))
	r.row("Features of a run on devices", code(profile.RunFeatures...))
	r.row("Parameters that add their name", code(slices.Concat(profile.Flags, profile.DeviceFlags)...))
	r.row("Tools that add their name", code(profile.FeatureTools...))
	r.row("Backends and types, also after `any-device-is-`", code(slices.Concat(names.Backends, names.Types)...))
	r.row("Features of one device",
		code(slices.Concat(names.Device, slices.Sorted(maps.Values(profile.Catalog.DeviceIDs)))...))
	r.row("Aspects, each after `aspect-`", code(names.Aspects...))
	r.table("Probed feature", "The compiler succeeds with")
	for _, probe := range profile.Probes {
		r.row(code(probe.Feature), code(probe.Arguments))
	}
	r.table("Architecture", "Aliases", "Family")
	for _, name := range slices.Sorted(maps.Keys(profile.Catalog.Aliases)) {
		r.row(code(name), code(profile.Catalog.Aliases[name]...), code(profile.Catalog.FamiliesOf(name)...))
	}
}

func (r *reference) substitutions(profile *sycl.Profile) {
	r.text("## Substitutions\n\nThe rows are in the order in which they apply. " +
		"Of the rows for one key, the first whose condition holds is taken.\n" +
		"`{{.name}}` is a [parameter or site value](sycl.md#parameters). " +
		"The text between `{{if .name}}` or `{{with .name}}` and `{{end}}` is there only if that value is set, " +
		"and `{{.}}` stands for it.\n" +
		"[The SYCL profile](sycl.md#run-lines) has `%{run}`, and the keys that depend on the test.")
	r.table("Key of the sycl profile", "When", "Value")
	for _, row := range profile.Substitutions {
		if row.Tools {
			r.row(code(slices.Concat(profile.Tools, profile.FeatureTools)...), "it is found", "The program's path")
		} else {
			r.row(code(row.Key), code(row.When), code(row.Value))
		}
	}
	r.text("After these come lit's own, which every suite has. " +
		"The values are for `/src/a/b.cpp`, run in `/build/a`.")
	r.table("Key", "Value")
	builtins := substitutions.Builtins(substitutions.Paths{Source: "/src/a/b.cpp", TempBase: "/build/a/Output/b.cpp"})
	for _, entry := range builtins {
		value, _ := substitutions.NewTable(builtins).Expand(entry.Key, nil)
		r.row(code(entry.Key), code(value))
	}
}
