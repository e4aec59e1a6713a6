package scriptcheck

import (
	"path"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/images"
)

// An execution is a run line's start of a program whose images are known.
type execution struct {
	step    *runline.Step
	program string
	binary  binary
}

// executions returns those that the lines make for a device. A program that is expected to fail, or that is
// given a selector of its own, is not meant for that device.
func (s *Script) executions(d Device) (found []execution) {
	built := binaries{}
	for _, step := range s.Steps {
		commands, isCertain := d.commandsOnSystem(step)
		isForDevice := isDeviceLine(step) && !d.isUnsureOf(step)
		if isForDevice {
			commands = d.setting().commandsOf(step)
		}
		for _, command := range commands {
			s.addBinary(built, step, command, isCertain)
			if !isForDevice || len(command.Program) == 0 || command.Negated || setsSelector(command) {
				continue
			}
			program := fileName(command.Program[0].Text)
			if b := built.withInputs(built[program], command.Program[1:]); b.images != nil {
				found = append(found, execution{step, program, b})
			}
		}
	}
	return found
}

func isDeviceLine(step *runline.Step) bool {
	return textmatch.ContainsAny(step.Line.Text, sycl.RunMarker, sycl.UnfilteredMarker)
}

func setsSelector(command runline.Command) bool {
	return slices.ContainsFunc(command.Words, func(word runline.Word) bool {
		return strings.HasPrefix(word.Text, "ONEAPI_DEVICE_SELECTOR=")
	})
}

// binaries holds what the lines so far have compiled, by file.
type binaries map[string]binary

// addBinary records the file that a command compiles or copies. Unless the build is certain to execute the command,
// it may have taken another branch of a %if, so the file keeps its earlier images too.
func (s *Script) addBinary(built binaries, step *runline.Step, command runline.Command, isCertain bool) {
	var b binary
	switch program := programOf(command); {
	case s.compiles(command):
		b = binaryOf(command, s.Machine.Profile.Catalog)
		b.line = step.Line.Number
		b = built.withInputs(b, linkedWords(command))
	case program != "cp" && program != "mv":
		return
	case len(command.Program) == 3:
		b = built[fileName(command.Program[1].Text)]
	}
	for _, file := range writtenFiles(command) {
		if earlier, exists := built[file]; exists && !isCertain {
			built[file] = b.with(earlier)
		} else {
			built[file] = b
		}
	}
}

// linkedWords returns the arguments of a compile, without the file that it writes.
func linkedWords(command runline.Command) []runline.Word {
	written := writtenFiles(command)
	return slices.DeleteFunc(slices.Clone(command.Program), func(word runline.Word) bool {
		return slices.Contains(written, fileName(word.Text))
	})
}

// with returns a binary that also has the images of another.
func (b binary) with(other binary) binary {
	if b.images == nil || other.images == nil {
		return binary{}
	}
	b.images = slices.Concat(b.images, other.images)
	return b
}

var libraryExtensions = []string{".o", ".obj", ".a", ".lib", ".so", ".dll", ".bc", ".spv", ".syclbin"}

// isLibrary reports whether a word names an object or a library of the test's own.
func isLibrary(word string) bool {
	return slices.Contains(libraryExtensions, path.Ext(word)) ||
		strings.HasSuffix(word, "%obj_ext") || strings.HasPrefix(word, "-L%")
}

// withInputs adds the images of the objects and libraries among a command's arguments.
func (built binaries) withInputs(b binary, arguments []runline.Word) binary {
	for _, word := range arguments {
		input, isBuilt := built[fileName(word.Text)]
		// An object for spir64_gen without -device gets its architectures from the link.
		awaitsLink := isBuilt && slices.Equal(input.images, images.AnyIntelGPU)
		if !awaitsLink && (isBuilt || isLibrary(word.Text)) {
			b = b.with(input)
		}
	}
	return b
}
