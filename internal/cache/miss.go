package cache

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/store"
)

// A difference is one reason for a miss.
type difference struct {
	cause  string // the statistics group misses by it
	detail string // particular to one command; may be empty
}

// The causes that name no file, variable or argument.
const (
	newCommand   = "the command is new"
	evicted      = "its entry was evicted or removed"
	damaged      = "its entry was damaged or unreadable"
	otherVersion = "the cache was filled by another version of e2elit"
)

// A missReason holds the differences from the nearest entry. There is at least one, and the first is the cause.
type missReason []difference

func (m missReason) String() string {
	const maxShown = 3
	var parts []string
	for _, d := range m[:min(len(m), maxShown)] {
		parts = append(parts, strings.TrimSpace(d.cause+" "+d.detail))
	}
	if len(m) > maxShown {
		parts = append(parts, fmt.Sprintf("and %d more", len(m)-maxShown))
	}
	return strings.Join(parts, "; ")
}

// An index lists the latest stored commands whose inputs and outputs have the same file names, newest first.
// It leads to the nearest entry when a key has none. A hit neither reads nor writes it.
type index struct {
	Salt     string
	Commands []indexedCommand
}

// maxIndexed allows for many tests of one name in different directories.
const maxIndexed = 32

type indexedCommand struct {
	Key         store.Key
	Command     command // with hidden values
	FirstInput  string  // as written
	InputDigest string  // of FirstInput's content
}

func (r *request) inputs() []string { return slices.Concat(r.line.Sources, r.line.Objects) }

func (r *request) indexPath() string {
	var names []string
	for _, path := range slices.Concat(r.inputs(), r.line.Outputs) {
		names = append(names, filepath.Base(path))
	}
	return r.cache.store.Index(sha256.Sum256(fmt.Appendf(nil, "%q", names)))
}

// readIndex returns an empty index if the stored one is missing or damaged.
func (r *request) readIndex() index {
	var stored index
	if err := store.Read(r.indexPath(), &stored); err != nil {
		return index{Salt: rand.Text()}
	}
	return stored
}

func (r *request) asIndexed(salt string) indexedCommand {
	first := r.inputs()[0]
	return indexedCommand{
		Key:         r.key,
		Command:     r.command.withHiddenValues(salt),
		FirstInput:  first,
		InputDigest: r.cache.files.Digest(facts.Join(r.dir, first)),
	}
}

// addToIndex returns the size of the index. If two commands add themselves at once, or
// the write fails, the only loss is that a later miss is put down to a new command.
func (r *request) addToIndex() int64 {
	r.cache.usedKeys.Store(r.key, true)
	stored := r.readIndex()
	others := slices.DeleteFunc(stored.Commands, func(c indexedCommand) bool { return c.Key == r.key })
	stored.Commands = slices.Insert(others[:min(len(others), maxIndexed-1)], 0, r.asIndexed(stored.Salt))
	size, _ := store.Write(r.indexPath(), stored)
	return size
}

// explainMiss must be called before the compile, which changes the files and the index.
func (r *request) explainMiss(ctx context.Context, found lookUpResult) missReason {
	var nearest missReason
	keepNearer := func(other missReason) {
		if len(other) > 0 && (nearest == nil || len(other) < len(nearest)) {
			nearest = other
		}
	}
	if found.sawDamage {
		return missReason{{cause: damaged}}
	}
	for _, outdated := range found.outdated {
		var differences missReason
		for _, text := range r.view().Differences(ctx, outdated) {
			differences = append(differences, difference{cause: text})
		}
		if differences == nil {
			return missReason{{cause: "an input changed and changed back during the look-up"}}
		}
		keepNearer(differences)
	}
	if nearest != nil {
		return nearest
	}
	stored := r.readIndex()
	current := r.asIndexed(stored.Salt)
	for _, old := range stored.Commands {
		if old.Key == r.key {
			return missReason{{cause: evicted}}
		}
		// A command that this run has used, such as another RUN line of the test, has not turned into this one.
		_, isInUse := r.cache.usedKeys.Load(old.Key)
		if !isInUse && current.isVariantOf(old) {
			keepNearer(current.Command.differencesFrom(old.Command))
		}
	}
	switch {
	case nearest != nil:
		return nearest
	case r.cache.isOfOtherVersion():
		return missReason{{cause: otherVersion}}
	}
	return missReason{{cause: newCommand}}
}

// isVariantOf tells a command that has changed or moved from that of another test with the same file name.
func (c indexedCommand) isVariantOf(old indexedCommand) bool {
	samePath := facts.Join(c.Command.Dir, c.FirstInput) == facts.Join(old.Command.Dir, old.FirstInput)
	return samePath || c.InputDigest == old.InputDigest
}
