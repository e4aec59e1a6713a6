package cache

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/store"
)

// A command is all that goes into a key.
type command struct {
	Version     int
	Arch        string
	Compiler    string
	Name        string // by which the compiler is called
	Args        []string
	Dir         string
	PhysicalDir string            // debug information names the directory with its links resolved
	Variables   map[string]string // the values, or once stored, their digests
	Merged      bool              // stdout and stderr are one file
	Fast        bool              // so that a run without --fast-compile never finds a fast build
}

func (r *request) describeCommand() command {
	args := slices.Clone(r.line.Args)
	for i, arg := range args {
		if i > 0 && args[i-1] == "-o" && r.isTemporary(arg) {
			args[i] = tempDirPlaceholder + filepath.Base(arg)
		}
	}
	variables := map[string]string{}
	for name, values := range r.keyedEnv() {
		variables[name] = fmt.Sprintf("%q", values)
	}
	physical, _ := filepath.EvalSymlinks(r.dir)
	return command{
		Version: facts.Version, Arch: runtime.GOARCH, Compiler: r.cmd.Path, Name: r.cmd.Args[0], Args: args,
		Dir: r.dir, PhysicalDir: physical, Variables: variables, Merged: r.merged,
	}
}

func (c command) key() store.Key { return sha256.Sum256(fmt.Appendf(nil, "%#v", c)) }

// withHiddenValues replaces the variables' values, which may be secrets, by short salted digests.
func (c command) withHiddenValues(salt string) command {
	c.Variables = maps.Clone(c.Variables)
	for name, value := range c.Variables {
		sum := sha256.Sum256([]byte(salt + name + value))
		c.Variables[name] = string(sum[:4])
	}
	return c
}

// differencesFrom says, in words for a log, how c differs from an earlier command.
func (c command) differencesFrom(old command) []difference {
	if c.Version != old.Version {
		return []difference{{cause: otherVersion}}
	}
	var found []difference
	note := func(cause, before, now string) {
		if before != now {
			found = append(found, difference{cause, fmt.Sprintf("from %s to %s", before, now)})
		}
	}
	note("the architecture changed", old.Arch, c.Arch)
	if c.Dir != old.Dir {
		note("the directory changed", old.Dir, c.Dir)
	} else {
		note("the directory's real path changed", old.PhysicalDir, c.PhysicalDir)
	}
	if c.Compiler != old.Compiler {
		note("the compiler's path changed", old.Compiler, c.Compiler)
	} else {
		note("the compiler's name changed", old.Name, c.Name)
	}
	found = slices.Concat(found, argumentDifferences(old.Args, c.Args), variableDifferences(old.Variables, c.Variables))
	if c.Fast != old.Fast {
		found = append(found, difference{cause: "--fast-compile was switched on or off"})
	}
	if c.Merged != old.Merged {
		found = append(found, difference{cause: "the redirection of standard error changed"})
	}
	return found
}

func argumentDifferences(before, now []string) (found []difference) {
	removed := subtract(before, now)
	added := subtract(now, before)
	note := func(format string, args ...any) {
		found = append(found, difference{cause: fmt.Sprintf(format, args...)})
	}
	if len(removed) == len(added) {
		for i := range added {
			note("the argument %s became %s", showArgument(removed[i]), showArgument(added[i]))
		}
	} else {
		for _, arg := range added {
			note("the argument %s is new", showArgument(arg))
		}
		for _, arg := range removed {
			note("the argument %s is gone", showArgument(arg))
		}
	}
	if len(found) == 0 && !slices.Equal(before, now) {
		note("the order of the arguments changed")
	}
	return found
}

// subtract removes one equal item for each of others.
func subtract(items, others []string) []string {
	items = slices.Clone(items)
	for _, other := range others {
		if i := slices.Index(items, other); i >= 0 {
			items = slices.Delete(items, i, i+1)
		}
	}
	return items
}

func showArgument(arg string) string {
	return cmp.Or(strings.ReplaceAll(arg, tempDirPlaceholder, "$TMPDIR/"), `""`)
}

func variableDifferences(before, now map[string]string) (found []difference) {
	all := map[string]string{}
	maps.Copy(all, before)
	maps.Copy(all, now)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		change := "changed"
		switch {
		case before[name] == now[name]:
			continue
		case name == facts.LibraryPath: // it is in the key only with some values
		case before[name] == "":
			change = "is new"
		case now[name] == "":
			change = "is no longer set"
		}
		found = append(found, difference{cause: "the variable " + name + " " + change})
	}
	return found
}
