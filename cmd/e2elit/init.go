package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/cli/scaffold"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/workspace"
)

func init() { subcommands = append(subcommands, newInitCommand) }

func newInitCommand() *cobra.Command {
	profiles := []string{config.SYCLProfile, config.ShTestProfile}
	profile := profiles[0]
	var launcherPath string
	command := &cobra.Command{
		Use:   "init [options] [DIR]",
		Short: "Start a suite: write an e2elit.toml and a first test",
		Args:  needArguments("at most one folder", 0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if launcherPath != "" {
				return writeLauncher(launcherPath)
			}
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			written, err := scaffold.Write(dir, profile)
			for _, path := range written {
				fmt.Fprintln(standardOutput, "Wrote", path)
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(standardOutput, "Run it with:", words.JoinForUser([]string{invocation(), "-v", dir}))
			if profile == config.SYCLProfile {
				noteMissingPrograms(command.Context())
			}
			return nil
		},
	}
	g := groupOf(command, "Options")
	g.choice("profile", "sycl, the default, or shtest for a plain lit suite.", profiles,
		func(at int) { profile = profiles[at] })
	g.text("launcher FILE", "Write only the launcher that CMake takes as LLVM_LIT, tied to this program.",
		&launcherPath)
	return command
}

// noteMissingPrograms says what this machine lacks for running SYCL tests.
func noteMissingPrograms(ctx context.Context) {
	f := suiteFlags{level: diag.Note}
	options := f.options(standardError)
	options.Live.DevicesOnly = true
	log := options.Suite.Log
	w, err := workspace.Open(ctx, nil, options)
	if err != nil {
		log.Notef("%v", err)
		return
	}
	defer w.Close()
	machine, err := w.MachineWithoutSuite(ctx)
	if err != nil {
		log.Notef("%v", err)
		return
	}
	if machine.Values["dpcpp_compiler"] == "" {
		log.Notef("there is no SYCL compiler on PATH; give --param dpcpp_compiler=PATH")
	}
	for _, advice := range machine.MissingTestTools() {
		log.Notef("%s", advice)
	}
}

//go:embed e2elit-lit.py
var launcher string

func writeLauncher(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	literal, err := json.Marshal(self) // a JSON string is also a Python literal
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o777)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Replace(launcher, `INSTALLED = ""`, "INSTALLED = "+string(literal), 1))
	return errors.Join(err, file.Close())
}
