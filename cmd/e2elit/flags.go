package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/e2elit/e2elit/internal/cli/litargs"
)

const (
	groupAnnotation    = "group"    // the heading in --help
	variableAnnotation = "variable" // the environment variable that gives a default
	present            = "\x00"     // the value of an option that takes none
)

// A flagGroup adds options under one heading. They take effect in command-line order, as lit's do.
type flagGroup struct {
	set   *pflag.FlagSet
	title string
	lit   bool      // they are lit's own
	rerun *[]string // if set, gets each use, for the command that reruns a test
}

func groupOf(command *cobra.Command, title string) flagGroup {
	command.Flags().SortFlags = false
	return flagGroup{set: command.Flags(), title: title}
}

// ofLit returns the group for adding options that lit has too.
func (g flagGroup) ofLit() flagGroup {
	g.lit = true
	return g
}

// keptIn returns the group for adding options whose uses are appended to rerun.
func (g flagGroup) keptIn(rerun *[]string) flagGroup {
	g.rerun = rerun
	return g
}

// An action is a pflag.Value that calls a function and stores nothing.
type action struct {
	placeholder string
	set         func(string) error
}

func (a action) String() string        { return "" }
func (a action) Type() string          { return a.placeholder }
func (a action) Set(text string) error { return a.set(text) }

// value adds an option. Its spec is like "j,workers,threads N": a letter, names, and the value's placeholder.
func (g flagGroup) value(spec, usage string, set func(string) error) *pflag.Flag {
	list, placeholder, _ := strings.Cut(spec, " ")
	names := strings.Split(list, ",")
	letter := ""
	if len(names[0]) == 1 {
		letter = names[0]
		names = names[1:]
	}
	var first *pflag.Flag
	for i, name := range names {
		flag := &pflag.Flag{Name: name, Usage: usage, Hidden: i > 0}
		flag.Annotations = map[string][]string{groupAnnotation: {g.title}}
		flag.Value = action{placeholder, func(text string) error {
			first.Changed = true // under any of its names
			if g.rerun != nil {
				*g.rerun = append(*g.rerun, optionWithValue(names[0], text))
			}
			return set(text)
		}}
		if g.lit {
			flag.Annotations[litargs.Annotation] = []string{}
		}
		if placeholder == "" {
			flag.NoOptDefVal = present
		}
		if i == 0 {
			first = flag
			flag.Shorthand = letter
		} else {
			first.Usage += " Also --" + name + "."
		}
		g.set.AddFlag(flag)
	}
	return first
}

// optionWithValue returns one argument that sets an option.
func optionWithValue(name, value string) string {
	if value == present {
		return "--" + name
	}
	return "--" + name + "=" + value
}

// headingOf returns the heading under which --help lists an option.
func headingOf(flag *pflag.Flag) string {
	return cmp.Or(strings.Join(flag.Annotations[groupAnnotation], ""), "Options")
}

// do adds an option that takes no value and calls act.
func (g flagGroup) do(spec, usage string, act func()) *pflag.Flag {
	return g.value(spec, usage, func(text string) error {
		if text != present {
			return errors.New("it takes no value")
		}
		act()
		return nil
	})
}

// on adds an option that takes no value and sets target.
func (g flagGroup) on(spec, usage string, target *bool) {
	g.do(spec, usage, func() { *target = true })
}

func (g flagGroup) text(spec, usage string, target *string) *pflag.Flag {
	return g.value(spec, usage, func(text string) error {
		*target = text
		return nil
	})
}

// list adds an option that may be repeated.
func (g flagGroup) list(spec, usage string, target *[]string) {
	g.value(spec, usage, func(text string) error {
		*target = append(*target, text)
		return nil
	})
}

func parseNumber(text string, least int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least {
		return 0, fmt.Errorf("it needs a whole number of at least %d", least)
	}
	return n, nil
}

func (g flagGroup) number(spec, usage string, least int, set func(int)) *pflag.Flag {
	return g.value(spec, usage, func(text string) error {
		n, err := parseNumber(text, least)
		if err == nil {
			set(n)
		}
		return err
	})
}

// count adds an option that takes a positive number.
func (g flagGroup) count(spec, usage string, target *int) *pflag.Flag {
	return g.number(spec, usage, 1, func(n int) { *target = n })
}

func (g flagGroup) seconds(spec, usage string, least int, target *time.Duration) {
	g.number(spec, usage, least, func(n int) { *target = time.Duration(min(n, 1<<32)) * time.Second })
}

// choice adds an option with a few values, and calls set with the index of the one that is given.
func (g flagGroup) choice(name, usage string, choices []string, set func(int)) {
	g.value(name+" "+strings.Join(choices, "|"), usage, func(text string) error {
		at := slices.Index(choices, text)
		if at < 0 {
			return fmt.Errorf("it must be one of %s", strings.Join(choices, ", "))
		}
		set(at)
		return nil
	})
}

// defaultFrom makes an environment variable the option's default.
func defaultFrom(variable string, flag *pflag.Flag) {
	flag.Annotations[variableAnnotation] = []string{variable}
	flag.Usage += " Default: $" + variable + "."
}

// A variableDefault is the value that an environment variable gives to an option.
type variableDefault struct {
	flag            *pflag.Flag
	variable, value string
}

// variableDefaults returns the defaults that the environment gives to the options that were not used.
func variableDefaults(flags *pflag.FlagSet) (defaults []variableDefault) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			if value := os.Getenv(variable); value != "" && !flag.Changed {
				defaults = append(defaults, variableDefault{flag, variable, value})
			}
		}
	})
	return defaults
}

// applyVariables gives each option that was not used the value of its variable.
func applyVariables(flags *pflag.FlagSet) error {
	for _, d := range variableDefaults(flags) {
		if err := d.flag.Value.Set(d.value); err != nil {
			return fmt.Errorf("%s=%s: %w", d.variable, d.value, err)
		}
	}
	return nil
}
