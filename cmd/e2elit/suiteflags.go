package main

import (
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/cache"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/workspace"
)

// suiteFlags are the options of every command that reads a suite.
type suiteFlags struct {
	workspace workspace.Options
	level     diag.Level
	debug     bool
	rerun     []string // the options that a rerun of one test needs too
}

const suiteHeading = "Configuring the suite"

func (f *suiteFlags) addTo(command *cobra.Command) {
	f.level = diag.Note
	o := &f.workspace.Suite
	o.Params = map[string]string{}
	o.LitConfig.GTestSharding = true
	ours := groupOf(command, suiteHeading).keptIn(&f.rerun)
	lit := ours.ofLit()
	lit.value("D,param NAME=VALUE", "Set a parameter, such as sycl_devices, test-mode or dpcpp_compiler.",
		func(text string) error {
			name, value, _ := strings.Cut(text, "=")
			o.Params[name] = value
			return nil
		})
	lit.value("path DIR", "Put a folder in front of the tests' PATH.", func(text string) error {
		dir, err := filepath.Abs(text)
		o.Path = append(o.Path, dir)
		return err
	})
	lit.value("pass-env NAME", "Let one more environment variable reach the tests.", func(name string) error {
		if name == "" || strings.Contains(name, "=") {
			return errors.New("it takes a variable's name; the value comes from the environment")
		}
		o.PassEnv = append(o.PassEnv, name)
		return nil
	})
	ours.value("env NAME=VALUE", "Set a variable for the tests alone.", func(text string) error {
		if name, _, hasValue := strings.Cut(text, "="); name == "" || !hasValue {
			return errors.New("it takes NAME=VALUE; to pass on a variable of this shell, use --pass-env NAME")
		}
		f.workspace.Variables = append(f.workspace.Variables, text)
		return nil
	})
	lit.text("config-prefix NAME", "Read NAME.cfg, NAME.site.cfg and NAME.local.cfg in place of lit's.",
		&o.ConfigPrefix)
	ours.text("exec-root DIR", "Run the tests in DIR, and keep their files there.", &o.ExecRoot)
	ours.on("percent-T", "Define %T, the folder of %t, as lit did before version 22.", &o.PercentT)
	ours.on("builtin-profile", "Configure a SYCL suite by the built-in profile alone, without its lit.cfg.py.",
		&o.BuiltinProfile)
	ours.on("skip-unknown-formats", "Leave out the folders of GoogleTest and of custom formats, with a warning.",
		&o.SkipUnknownFormats)
}

// addProbesTo adds the options of a command that asks the live machine.
func (f *suiteFlags) addProbesTo(command *cobra.Command) {
	groupOf(command, suiteHeading).keptIn(&f.rerun).seconds("probe-timeout SECONDS",
		"Time limit of each call of sycl-ls (default 30) and of each compiler probe (default 60).",
		1, &f.workspace.Live.ProbeTimeout)
}

func (f *suiteFlags) addCacheTo(command *cobra.Command) {
	live := &f.workspace.Live
	g := groupOf(command, "Compile cache").keptIn(&f.rerun)
	g.on("no-cache", "Compile everything, and store nothing.", &live.NoCache)
	g.text("cache-dir DIR", "Keep the cache in DIR, which CI can save and restore.", &live.Cache.Dir)
	g.value("cache-size SIZE", "Evict the least recently used entries beyond SIZE (default 5G).",
		func(text string) (err error) {
			live.Cache.MaxBytes, err = cache.ParseSize(text)
			return err
		})
}

func (f *suiteFlags) addFastCompileTo(command *cobra.Command) {
	g := groupOf(command, "Compile cache").keptIn(&f.rerun)
	choice := &f.workspace.Plan.FastCompile
	g.do("fast-compile", "Parse the headers that tests share only once, bypassing the compiler driver.",
		func() { *choice = new(true) })
	g.do("no-fast-compile", "Build normally, although e2elit.toml has fast_compile.",
		func() { *choice = new(false) })
}

// addMachineTo lets a saved listing stand in for the live machine.
func (f *suiteFlags) addMachineTo(command *cobra.Command) {
	const usage = "Use the saved output of sycl-ls --verbose, and ask neither the compiler nor a device."
	groupOf(command, "Options").value("machine FILE", usage, func(path string) error {
		listing, err := sycl.ReadListing(path)
		f.workspace.Saved = &workspace.SavedMachine{Listing: listing}
		return err
	})
}

func (f *suiteFlags) newLog() *diag.Log {
	if f.debug {
		return diag.New(programName(), diag.Debug, printMessage)
	}
	return diag.New(programName(), f.level, printMessage)
}

// options returns the flags, with a log. What configuration files print goes to printed.
func (f *suiteFlags) options(printed io.Writer) workspace.Options {
	o := f.workspace
	o.Suite.Log = f.newLog()
	o.Suite.Printed = printed
	o.Suite.LitConfig.Program = programName()
	o.Suite.LitConfig.DiagnosticLevel = diag.Names[f.level]
	o.Suite.LitConfig.Debug = f.debug
	return o
}
