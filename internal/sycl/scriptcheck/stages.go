package scriptcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives/runline"
)

// inBuildOnly knows only the features that tell the stages apart. Older suites have build-and-run-mode.
var inBuildOnly = setting{
	available: features.NewSet("build-mode"),
	unknown: func(name string) bool {
		return name != "build-mode" && name != "run-mode" && name != "build-and-run-mode"
	},
}

// listers are the names of sycl-ls.
var listers = []string{"sycl-ls", "dpsycl-ls"}

// DeviceListings finds sycl-ls on build lines, where it lists the devices of the machine that builds.
func (s *Script) DeviceListings() (faults []Fault) {
	if s.rulesOut(inBuildOnly) {
		return nil
	}
	for _, step := range s.Steps {
		if s.isRunLine(step) {
			continue
		}
		for _, command := range inBuildOnly.commandsOf(step) {
			listsNothing := command.Has("--help") || command.Has("-h") || command.Has("--version")
			if slices.Contains(listers, programOf(command)) && !listsNothing {
				const message = "sycl-ls is on a build line, so it lists the devices of the machine that builds; " +
					"put %{run-unfiltered-devices} before it"
				faults = addOnce(faults, Fault{BuildListsDevices, step.Line.Number, command.Program[0], message})
			}
		}
	}
	return faults
}

// ReadsOfRunOutput finds the build lines that read what an earlier run line writes. Build-only skips that run line.
func (s *Script) ReadsOfRunOutput() (faults []Fault) {
	if s.rulesOut(inBuildOnly) {
		return nil
	}
	files := runFiles{written: map[string]int{}, given: map[string]int{}, ofBuild: map[string]bool{}}
	for _, step := range s.Steps {
		if s.isRunLine(step) {
			for _, command := range step.Commands {
				files.addRunCommand(command, step.Line.Number)
			}
			continue
		}
		for _, command := range inBuildOnly.commandsOf(step) {
			for _, word := range readWords(command) {
				if line := files.writerOf(fileIn(word), command); line > 0 {
					message := fmt.Sprintf("this build line reads %s, but build-only skips line %d, "+
						"which writes it; put %%{run-aux} before the reader", fileIn(word), line)
					faults = addOnce(faults, Fault{BuildReadsRun, step.Line.Number, word, message})
				}
			}
			files.addBuildCommand(command)
		}
	}
	return faults
}

// runFiles follows which files come from run lines. Its numbers are those of the lines.
type runFiles struct {
	written map[string]int // by redirection, -o or a file utility
	given   map[string]int // temporary files that only run lines have named, so that their programs write them
	ofBuild map[string]bool
}

func (f runFiles) addRunCommand(command runline.Command, line int) {
	for _, file := range writtenFiles(command) {
		f.written[file] = line
	}
	if !mayRead(command) || isTextReader(command) {
		return
	}
	for _, word := range command.Words {
		if file := fileIn(word); strings.HasPrefix(file, "%t") && !f.ofBuild[file] {
			f.given[file] = line
		}
	}
}

func (f runFiles) addBuildCommand(command runline.Command) {
	named := writtenFiles(command)
	for _, file := range named {
		delete(f.written, file)
	}
	for _, word := range command.Words {
		if programOf(command) == "rm" {
			delete(f.written, fileIn(word))
		} else if !isTextReader(command) {
			named = append(named, fileIn(word))
		}
	}
	for _, file := range named {
		f.ofBuild[file] = true
		delete(f.given, file)
	}
}

// writerOf returns the run line that a file comes from, or 0. A file that was only given to a program may also be
// a by-product of a build tool, so it counts only for the commands that check a program's output.
func (f runFiles) writerOf(file string, reader runline.Command) int {
	if line := f.written[file]; line > 0 || !isTextReader(reader) {
		return line
	}
	return f.given[file]
}

func isTextReader(command runline.Command) bool {
	return slices.Contains([]string{"FileCheck", "cat", "diff", "cmp", "grep", "wc"}, programOf(command))
}

func mayRead(command runline.Command) bool {
	return !slices.Contains([]string{"rm", "mkdir", "echo", "export", "cd"}, programOf(command))
}

// readWords returns the words of a command that may name a file that it reads.
func readWords(command runline.Command) []runline.Word {
	read := slices.Clone(command.Inputs)
	if !mayRead(command) {
		return read
	}
	written := writtenFiles(command)
	for _, word := range command.Program {
		if !slices.Contains(written, fileIn(word)) && !strings.HasPrefix(word.Text, "-D") {
			read = append(read, word)
		}
	}
	return read
}
