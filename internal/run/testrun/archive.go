package testrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/prebuilt/archive"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// Archives names the archive that a run unpacks, or the one that it packs.
type Archives struct{ In, Out string }

// openArchives finds a bad path or format before any time is spent, and hands the packed manifest to the machine.
func (r *run) openArchives() (closeAll func(), err error) {
	closeAll = func() {}
	switch {
	case r.Archives == (Archives{}):
		return closeAll, nil
	case r.Archives.In != "" && r.Archives.Out != "":
		return nil, errors.New("--archive is for run-only and --archive-out for build-only; give one of them")
	case r.Archives.Out != "":
		r.requireMode("--archive-out", sycl.BuildOnly)
		if info, err := os.Stat(r.Archives.Out); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("--archive-out: %s is not a regular file", r.Archives.Out)
		}
		return closeAll, report.CheckWritable(r.Archives.Out)
	}
	file, err := os.Open(r.Archives.In)
	if err != nil {
		return nil, fmt.Errorf("--archive: %w", err)
	}
	if r.archive, err = archive.Open(file); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", r.Archives.In, err), file.Close())
	}
	r.requireMode("--archive", sycl.RunOnly)
	return func() {
		r.archive.Close()
		_ = file.Close() // it was only read
	}, nil
}

// requireMode checks each SYCL suite before its machine is probed, because a suite can have a default mode.
func (r *run) requireMode(option string, mode sycl.Mode) {
	probe, suites := r.workspace.Machine, 0
	r.workspace.Machine = func(ctx context.Context, in sycl.Inputs) (*sycl.Machine, error) {
		if in.Mode() != mode {
			return nil, fmt.Errorf("%s needs --param test-mode=%s", option, mode)
		}
		if suites++; suites > 1 {
			return nil, fmt.Errorf("%s takes one SYCL suite, and %s is a second; give each its own run", option, in.Base.SourceRoot)
		}
		if r.archive != nil {
			r.workspace.Manifest = r.archive.Manifest
		}
		return probe(ctx, in)
	}
}

func (r *run) checkArchivedSuite() error {
	if r.Archives != (Archives{}) && len(r.machines()) == 0 {
		return errors.New("--archive and --archive-out need a SYCL suite, because no other has separate build and run lines")
	}
	return nil
}

// pack writes --archive-out, with the files of earlier builds into the same root too.
func (r *run) pack(ctx context.Context) error {
	if r.Archives.Out == "" || r.toPack == nil {
		return nil
	}
	root := r.found.Suites[slices.IndexFunc(r.found.Suites, func(s *suite.Suite) bool { return s.Machine != nil })].ExecRoot
	var packed archive.Packed
	err := files.WriteAtomic(files.RealPath(r.Archives.Out), func(w io.Writer) (err error) {
		packed, err = archive.Pack(ctx, w, root, r.toPack)
		return errors.Join(err, context.Cause(ctx))
	})
	if ctx.Err() != nil && err != nil {
		r.log.Warnf("%s is not written, because the run was interrupted", r.Archives.Out)
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("--archive-out: %w", err)
	}
	for _, warning := range packed.Warnings {
		r.log.Warnf("%s", warning)
	}
	if len(packed.Missing) > 0 {
		r.log.Warnf("%d file(s) have gone since they were built, so the archive lacks them: %s", len(packed.Missing), someOf(packed.Missing))
	}
	r.log.Notef("packed %d file(s) into %s", packed.Files, r.Archives.Out)
	return nil
}

const notUnpacked = "its files were not unpacked here; give --archive again"

// unpack puts the files of the named tests into the execution root, and their records into its manifest.
func (r *run) unpack(ctx context.Context, s *suite.Suite, tests []string) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", r.Archives.In, err)
		}
	}()
	local, err := manifest.Read(s.ExecRoot)
	if err != nil && !errors.Is(err, manifest.ErrDamaged) {
		return err
	}
	var products, obsolete []string
	if local != nil {
		products = local.Files()
		obsolete = slices.DeleteFunc(local.Part(tests, "").Files(), func(name string) bool { return !manifest.InOutput(name) })
		slices.Reverse(obsolete) // a folder after its contents
	}
	part := r.archive.Manifest.Part(tests, notUnpacked)
	staged, err := r.archive.Stage(ctx, s.ExecRoot, part.Files())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, staged.Close()) }()
	tree, known := manifest.Tree{ExecRoot: s.ExecRoot, SourceRoot: s.SourceRoot}, features.NewSet(products...)
	if err := staged.Check(func(name string) bool { return !known.Has(name) && tree.MayBeSource(name) }); err != nil {
		return err
	}
	// Should we be killed between the renames, no record vouches for the mixture.
	if _, err := manifest.Update(s.ExecRoot, r.archive.Manifest.Part(nil, notUnpacked), tests...); err != nil {
		return err
	}
	if err := staged.Install(obsolete); err != nil {
		return err
	}
	_, err = manifest.Update(s.ExecRoot, part)
	return err
}
