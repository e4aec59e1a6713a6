// Package migrate rewrites a test's commands from spir64_gen and ocloc's -device to intel_gpu_* targets.
// It changes a command only if every branch and every other use of the edited words agrees.
package migrate

import (
	"errors"
	"slices"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/lint/runline"
)

// A Use is a command that names spir64_gen.
type Use struct {
	Word      runline.Word // the first that does
	Marked    bool         // with -Wno-deprecated
	NewDriver bool         // with --offload-new-driver
	Negated   bool         // behind `not`
	Obstacle  error        // why it is left as it is; nil if the edits migrate it
}

// Plan returns the uses of spir64_gen in a test, and the edits for those that have an equivalent.
func Plan(steps []*runline.Step, catalog *devices.Catalog) (uses []Use, edits []runline.Edit) {
	var rewrites, separate []*rewrite
	var bystanders []runline.Command
	for _, step := range steps {
		for _, command := range step.Commands {
			r := newRewrite(command, catalog)
			if r == nil {
				bystanders = append(bystanders, command)
			} else if rewrites = append(rewrites, r); r.separate() {
				separate = append(separate, r)
			}
		}
	}
	shareTargets(separate)
	unreadable := slices.ContainsFunc(steps, func(step *runline.Step) bool { return step.Err != nil })
	for _, r := range rewrites {
		if r.Obstacle == nil && unreadable {
			r.Obstacle = errors.New("another line of the test is malformed")
		} else if r.Obstacle == nil {
			r.Obstacle = r.makeEdits(catalog)
		}
	}
	for withdrawn := len(rewrites) > 0; withdrawn; {
		withdrawn = withdrawSeparate(separate) || withdrawDisputed(rewrites, bystanders)
	}
	for _, r := range rewrites {
		if uses = append(uses, r.Use); r.Obstacle == nil {
			edits = append(edits, r.edits...)
		}
	}
	return uses, edits
}

// newRewrite returns nil for a command without spir64_gen.
func newRewrite(command runline.Command, catalog *devices.Catalog) *rewrite {
	options := ReadOptions(command)
	word, found := options.firstGen()
	if !found {
		return nil
	}
	r := &rewrite{command: command, options: options}
	r.Use = Use{Word: word, Marked: command.Has("-Wno-deprecated"), NewDriver: command.Has("--offload-new-driver"), Negated: command.Negated()}
	r.Obstacle = r.findTargets(catalog)
	return r
}

// shareTargets gives the devices of a link to the compiles before it. An object for spir64_gen
// suits any device, but one for an intel_gpu_* target suits only that.
func shareTargets(separate []*rewrite) {
	var targets []string
	agree := true
	for _, r := range separate {
		if r.Obstacle == nil {
			agree = agree && (targets == nil || slices.Equal(targets, r.targets))
			targets = r.targets
		}
	}
	for _, r := range separate {
		switch open := r.Obstacle == nil || errors.Is(r.Obstacle, errNoDevice); {
		case open && !agree:
			r.Obstacle = errors.New("the test compiles and links objects for different devices")
		case open && targets != nil:
			r.targets, r.Obstacle = targets, nil
		}
	}
}

// withdrawSeparate leaves all the commands that share objects if one of them has to be left.
func withdrawSeparate(separate []*rewrite) (withdrawn bool) {
	if !slices.ContainsFunc(separate, func(r *rewrite) bool { return r.Obstacle != nil }) {
		return false
	}
	for _, r := range separate {
		if r.Obstacle == nil {
			r.Obstacle, withdrawn = errors.New("it may share objects with a command that has to keep spir64_gen"), true
		}
	}
	return withdrawn
}

// withdrawDisputed leaves a command if a word that it edits is, through a definition or a %if,
// also part of a command that needs it otherwise.
func withdrawDisputed(rewrites []*rewrite, bystanders []runline.Command) (withdrawn bool) {
	c := claims{wanted: map[runline.Place]runline.Edit{}, disputed: map[runline.Place]bool{}}
	for _, command := range bystanders {
		c.add(command, nil)
	}
	for _, r := range rewrites {
		if r.Obstacle != nil {
			r.edits = nil
		}
		c.add(r.command, r.edits)
	}
	for _, r := range rewrites {
		if slices.ContainsFunc(r.edits, func(edit runline.Edit) bool { return c.disputed[edit.At] }) {
			r.Obstacle, withdrawn = errors.New("it shares a definition or a %if with a command that needs other targets"), true
		}
	}
	return withdrawn
}

// claims holds what the commands want each word to become.
type claims struct {
	wanted   map[runline.Place]runline.Edit
	disputed map[runline.Place]bool
}

func (c claims) add(command runline.Command, edits []runline.Edit) {
	for _, word := range command.Words {
		want := word.Replace(word.Raw)
		if at := slices.IndexFunc(edits, func(edit runline.Edit) bool { return edit.At == word.At }); at >= 0 {
			want = edits[at]
		}
		if earlier, seen := c.wanted[word.At]; seen && earlier != want {
			c.disputed[word.At] = true
		}
		c.wanted[word.At] = want
	}
}
