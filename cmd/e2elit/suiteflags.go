package main

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/cache"
	"github.com/e2elit/e2elit/internal/workspace"
)

// suiteFlags are the options of every command that reads a suite.
type suiteFlags struct {
	workspace.Options
	level diag.Level
	rerun []string // the options that a rerun of one test needs too
}

func (f *suiteFlags) addTo(command *cobra.Command) {
	f.level = diag.Note
	f.Settings.Params, f.Settings.GTestSharding = map[string]string{}, true
	ours := groupOf(command, "Configuring the suite").keptIn(&f.rerun)
	lit := ours.ofLit()
	lit.value("D,param NAME=VALUE", "Set a parameter, such as sycl_devices, test-mode or dpcpp_compiler.", func(text string) error {
		name, value, _ := strings.Cut(text, "=")
		f.Settings.Params[name] = value
		return nil
	})
	lit.value("path DIR", "Put a folder in front of the tests' PATH.", func(text string) error {
		dir, err := filepath.Abs(text)
		f.Settings.Path = append(f.Settings.Path, dir)
		return err
	})
	lit.text("config-prefix NAME", "Read NAME.cfg, NAME.site.cfg and NAME.local.cfg in place of lit's.", &f.Settings.ConfigPrefix)
	ours.text("exec-root DIR", "Run the tests in DIR, and keep their files there.", &f.ExecRoot)
	ours.on("skip-unknown-formats", "Leave out folders of GoogleTest or a custom format with a warning, in place of refusing them.", &f.SkipUnknownFormats)
}

// addProbesTo adds the options of a command that asks the live machine.
func (f *suiteFlags) addProbesTo(command *cobra.Command) {
	groupOf(command, "Configuring the suite").keptIn(&f.rerun).
		seconds("probe-timeout SECONDS", "Time limit of each call of sycl-ls (default 30) and of each compiler probe (default 60).", 1, &f.ProbeTimeout)
}

func (f *suiteFlags) addCacheTo(command *cobra.Command) {
	g := groupOf(command, "Compile cache").keptIn(&f.rerun)
	g.on("no-cache", "Compile everything, and store nothing.", &f.NoCache)
	g.text("cache-dir DIR", "Keep the cache in DIR, which CI can save and restore.", &f.Cache.Dir)
	g.value("cache-size SIZE", "Evict the least recently used entries beyond SIZE (default 5G).", func(text string) (err error) {
		f.Cache.MaxBytes, err = cache.ParseSize(text)
		return err
	})
}

// options completes the flags. What configuration files print goes to printed.
func (f *suiteFlags) options(printed io.Writer) workspace.Options {
	f.Settings.Program, f.Settings.DiagnosticLevel = programName(), diag.Names[f.level]
	level := f.level
	if f.Settings.Debug {
		level = diag.Debug
	}
	f.Log = diag.New(programName(), level, printMessage)
	f.Printed = printed
	return f.Options
}
