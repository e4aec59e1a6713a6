// Package migrate rewrites a test's commands from spir64_gen and ocloc's -device to intel_gpu_* targets.
// It changes a command only if every branch and every other use of the edited words agrees.
package migrate

import (
	"errors"
	"slices"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
)

// A Use is a command that names spir64_gen.
type Use struct {
	Word      runline.Word // the first word that has it
	NoWarning bool         // with -Wno-deprecated
	NewDriver bool         // with --offload-new-driver
	Negated   bool         // behind `not`
	Obstacle  error        // why it is left as it is; nil if the edits migrate it
}

// Plan returns the uses of spir64_gen in a test, and the edits for those that have an equivalent.
func Plan(steps []*runline.Step, catalog *devices.Catalog) (uses []Use, edits []runline.Edit) {
	var rewrites, withObjects []*rewrite
	var others []runline.Command
	for _, step := range steps {
		for _, command := range step.Commands {
			r := newRewrite(command, catalog)
			if r == nil {
				others = append(others, command)
				continue
			}
			rewrites = append(rewrites, r)
			if r.usesObjects() {
				withObjects = append(withObjects, r)
			}
		}
	}
	shareTargets(withObjects)
	unreadable := slices.ContainsFunc(steps, func(step *runline.Step) bool { return step.Err != nil })
	for _, r := range rewrites {
		if r.use.Obstacle == nil && unreadable {
			r.use.Obstacle = errors.New("another line of the test is malformed")
		} else if r.use.Obstacle == nil {
			r.use.Obstacle = r.makeEdits(catalog)
		}
	}
	for changed := len(rewrites) > 0; changed; { // blocking one command may block others
		changed = blockObjectSharers(withObjects) || blockConflicting(rewrites, others)
	}
	for _, r := range rewrites {
		uses = append(uses, r.use)
		if r.use.Obstacle == nil {
			edits = append(edits, r.edits...)
		}
	}
	return uses, edits
}

// newRewrite returns nil for a command without spir64_gen.
func newRewrite(command runline.Command, catalog *devices.Catalog) *rewrite {
	options := targetflags.Read(command)
	word, found := options.FirstGen()
	if !found {
		return nil
	}
	r := &rewrite{command: command, options: options}
	r.use = Use{
		Word:      word,
		NoWarning: command.Has("-Wno-deprecated"),
		NewDriver: command.Has("--offload-new-driver"),
		Negated:   command.Negated,
	}
	r.use.Obstacle = r.findTargets(catalog)
	return r
}

// shareTargets gives the devices of a link to the compiles before it. An object for spir64_gen
// suits any device, but one for an intel_gpu_* target suits only that.
func shareTargets(withObjects []*rewrite) {
	var targets []string
	agree := true
	for _, r := range withObjects {
		if r.use.Obstacle == nil {
			agree = agree && (targets == nil || slices.Equal(targets, r.targets))
			targets = r.targets
		}
	}
	for _, r := range withObjects {
		canMigrate := r.use.Obstacle == nil || errors.Is(r.use.Obstacle, errNoDevice)
		switch {
		case canMigrate && !agree:
			r.use.Obstacle = errors.New("the test compiles and links objects for different devices")
		case canMigrate && targets != nil:
			r.targets = targets
			r.use.Obstacle = nil
		}
	}
}

// blockObjectSharers gives an obstacle to all the commands that use objects if one of them has one.
func blockObjectSharers(withObjects []*rewrite) (changed bool) {
	if !slices.ContainsFunc(withObjects, func(r *rewrite) bool { return r.use.Obstacle != nil }) {
		return false
	}
	for _, r := range withObjects {
		if r.use.Obstacle == nil {
			r.use.Obstacle = errors.New("it may share objects with a command that has to keep spir64_gen")
			changed = true
		}
	}
	return changed
}

// blockConflicting gives an obstacle to a command if a word that it edits is, through a definition or a %if,
// also part of a command that needs another text there.
func blockConflicting(rewrites []*rewrite, others []runline.Command) (changed bool) {
	c := wordEdits{wanted: map[runline.Place]runline.Edit{}, conflicting: map[runline.Place]bool{}}
	for _, command := range others {
		c.add(command, nil)
	}
	for _, r := range rewrites {
		if r.use.Obstacle != nil {
			r.edits = nil
		}
		c.add(r.command, r.edits)
	}
	for _, r := range rewrites {
		if slices.ContainsFunc(r.edits, func(edit runline.Edit) bool { return c.conflicting[edit.At] }) {
			r.use.Obstacle = errors.New("it shares a definition or a %if with a command that needs other targets")
			changed = true
		}
	}
	return changed
}

// wordEdits holds what the commands want each word to become.
type wordEdits struct {
	wanted      map[runline.Place]runline.Edit
	conflicting map[runline.Place]bool
}

func (c wordEdits) add(command runline.Command, edits []runline.Edit) {
	for _, word := range command.Words {
		want := word.Replace(word.Raw)
		if at := slices.IndexFunc(edits, func(edit runline.Edit) bool { return edit.At == word.At }); at >= 0 {
			want = edits[at]
		}
		if earlier, seen := c.wanted[word.At]; seen && earlier != want {
			c.conflicting[word.At] = true
		}
		c.wanted[word.At] = want
	}
}
