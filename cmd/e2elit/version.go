package main

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime/debug"
	"strings"
)

// nextRelease is the release that this source leads to. Raise it after tagging.
const nextRelease = "v0.1.0"

// The Makefile sets these. Without it, they come from what the go command recorded.
var version, commit string

// pseudoVersion matches what the go command calls a commit without a tag.
var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

func versionLine() string {
	name, source := describeBuild(buildInfo())
	return fmt.Sprintf("e2elit %s (%s), compatible with lit 22", name, source)
}

// buildInfo returns the version, in one of Go's forms, and the commit. Either may be empty.
func buildInfo() (moduleVersion, revision string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		moduleVersion = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value
			}
		}
	}
	return cmp.Or(version, moduleVersion), cmp.Or(commit, revision)
}

// describeBuild returns a build's version name and source, the same whether make or the go command built it.
func describeBuild(moduleVersion, revision string) (name, source string) {
	name, dirty := strings.CutSuffix(moduleVersion, "+dirty")
	match := pseudoVersion.FindStringSubmatch(name)
	if match != nil {
		revision = cmp.Or(revision, match[1])
	}
	switch {
	case revision != "":
		source = fmt.Sprintf("commit %.12s", revision)
	case strings.HasPrefix(name, "v") && !strings.HasSuffix(name, "-dev"):
		source = "commit tagged " + name // all that `go install PACKAGE@TAG` records
	default:
		source = "commit unknown"
	}
	if match != nil || name == "" || name == "(devel)" {
		name = nextRelease + "-dev"
	}
	if dirty {
		name += "+dirty"
	}
	return name, source
}
