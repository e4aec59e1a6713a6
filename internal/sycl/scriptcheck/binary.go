package scriptcheck

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl/images"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
)

// A binary is a file that a compile writes.
type binary struct {
	images images.Set // nil if they are not known
	line   int
	// targets is the word that names the targets, and description what a message says of them.
	targets     runline.Word
	description string
}

// targetKeys are the substitutions that bring targets of their own, which follow the run.
var targetKeys = []string{"%{build}", "%{sycl_target_opts}", "%aot_options"}

// binaryOf reads the targets of a compile. The compiler obeys the last -fsycl-targets.
func binaryOf(command runline.Command, catalog *devices.Catalog) binary {
	options := targetflags.Read(command)
	if len(options.Lists) == 0 {
		return binaryOfOffloadArchs(command, catalog)
	}
	list := options.Lists[len(options.Lists)-1]
	later := command.Words[slices.Index(command.Words, list.Word):]
	if slices.ContainsFunc(later, bringsTargets) {
		return binary{}
	}
	b := binary{targets: list.Word}
	var described []string
	for _, entry := range list.Entries {
		set, architectures := imagesOf(entry, command, options, catalog)
		if set == nil {
			return binary{}
		}
		b.images = append(b.images, set...)
		if len(architectures) > 0 {
			entry += " (" + strings.Join(architectures, ",") + ")"
		}
		described = append(described, entry)
	}
	b.description = strings.Join(described, ", ")
	return b
}

func bringsTargets(word runline.Word) bool { return slices.Contains(targetKeys, word.Text) }

// binaryOfOffloadArchs reads a compile without targets, for which the new driver derives them from --offload-arch.
func binaryOfOffloadArchs(command runline.Command, catalog *devices.Catalog) binary {
	at := slices.IndexFunc(command.Words, func(word runline.Word) bool {
		return strings.HasPrefix(word.Text, offloadArchOption)
	})
	if at < 0 || !command.Has("--offload-new-driver") || slices.ContainsFunc(command.Words, bringsTargets) {
		return binary{}
	}
	names := offloadArchs(command)
	b := binary{targets: command.Words[at], description: strings.Join(names, ", ")}
	for _, name := range names {
		set := images.OfOffloadArch(name, catalog)
		if set == nil {
			return binary{}
		}
		b.images = append(b.images, set...)
	}
	return b
}

// imagesOf returns the images for one entry of -fsycl-targets, or nil if it cannot tell.
// If other options choose the entry's architectures, it also returns those as they are written.
func imagesOf(
	entry string, command runline.Command, options targetflags.Options, catalog *devices.Catalog,
) (set images.Set, architectures []string) {
	processor, _, _ := strings.Cut(entry, "-")
	switch {
	case strings.Contains(entry, "%") || len(meantTriples(entry)) > 0:
		return nil, nil
	case processor == "spir64_gen":
		return images.OfOclocDevices(options.GenDevices(), catalog), options.GenDevices()
	case processor == "amdgcn":
		isNVIDIA := func(name string) bool { return strings.HasPrefix(name, "sm_") }
		architectures = slices.DeleteFunc(offloadArchs(command), isNVIDIA)
		return images.OfAMDProcessors(architectures...), architectures
	}
	return images.OfTarget(entry, catalog), nil
}

const offloadArchOption = "--offload-arch="

// offloadArchs returns the values of --offload-arch, or none if the run adds its own.
func offloadArchs(command runline.Command) (names []string) {
	for _, word := range command.Words {
		if word.Text == "%amd_arch_options" || word.Text == "%{hip_arch_opts}" {
			return nil
		}
		for field := range strings.FieldsSeq(word.Text) {
			if list, found := strings.CutPrefix(field, offloadArchOption); found {
				names = append(names, strings.Split(list, ",")...)
			}
		}
	}
	return names
}
