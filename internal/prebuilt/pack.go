package prebuilt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/prebuilt/archive"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/suite"
)

// Pack writes --archive-out, if it was given. The archive has the files of earlier builds into the same root too.
// Call it after [Tracker.End].
func (t *Tracker) Pack(ctx context.Context) error {
	path := t.builds.archives.Out
	for s, recorder := range t.recorders { // with an archive, there is only one
		if path != "" && len(recorder.replaced) > 0 {
			return fmt.Errorf("%s is not written, because it would hold the files of another build; "+
				"give each build its own --exec-root", path)
		}
		if path != "" && recorder.saved != nil {
			return pack(ctx, path, s.ExecRoot, recorder.saved, t.builds.log)
		}
	}
	return nil
}

func pack(ctx context.Context, path, execRoot string, m *manifest.Manifest, log *diag.Log) error {
	var packed archive.Packed
	err := files.WriteAtomic(files.RealPath(path), func(w io.Writer) (err error) {
		packed, err = archive.Pack(ctx, w, execRoot, m)
		return errors.Join(err, context.Cause(ctx))
	})
	if err != nil && ctx.Err() != nil {
		log.Warnf("%s is not written, because the run was interrupted", path)
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("--archive-out: %w", err)
	}
	for _, warning := range packed.Warnings {
		log.Warnf("%s", warning)
	}
	if len(packed.Missing) > 0 {
		log.Warnf("%d file(s) have gone since they were built, so the archive lacks them: %s",
			len(packed.Missing), diag.ListSome(packed.Missing))
	}
	log.Notef("packed %d file(s) into %s", packed.Files, path)
	return nil
}

const notUnpacked = "its files were not unpacked here; give --archive again"

// unpack puts the files of the selected tests into the execution root, and their records into its manifest.
func unpack(
	ctx context.Context, from *archive.Reader, s *suite.Suite, selected []*suite.Test, locks *suite.Locks,
) (err error) {
	tests := pathsOf(selected)
	local, err := manifest.Read(s.ExecRoot)
	if err != nil && !errors.Is(err, manifest.ErrDamaged) {
		return err
	}
	builtHere := features.NewSet()
	var obsolete []string
	if local != nil {
		builtHere.Add(local.Files()...)
		obsolete = local.Part(tests, "").Files()
		obsolete = slices.DeleteFunc(obsolete, func(name string) bool { return !manifest.InOutput(name) })
		slices.Reverse(obsolete) // a folder after its contents
	}
	part := from.Manifest.Part(tests, notUnpacked)
	staged, err := from.Stage(ctx, s.ExecRoot, part.Files())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, staged.Close()) }()
	tree := manifest.Tree{ExecRoot: s.ExecRoot, SourceRoot: s.SourceRoot}
	mayBeSource := func(name string) bool { return !builtHere.Has(name) && tree.MayBeSource(name) }
	if err := staged.Check(mayBeSource); err != nil {
		return err
	}
	return locks.WithAll(ctx, selected, func() error { // another run may be executing the old files
		// The tests count as not built while their files are replaced, in case we are killed half way.
		if _, err := manifest.Update(s.ExecRoot, from.Manifest.Part(nil, notUnpacked), tests...); err != nil {
			return err
		}
		if err := staged.Install(obsolete); err != nil {
			return err
		}
		_, err := manifest.Update(s.ExecRoot, part)
		return err
	})
}
