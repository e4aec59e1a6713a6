// Package prebuilt connects the two halves of a split run. Build-only records what it built in a manifest,
// and may pack it into an archive. Run-only reads both, so that planning knows what each test's build left.
package prebuilt

import (
	"errors"
	"fmt"
	"os"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/prebuilt/archive"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/sycl"
)

// Archives names the archive that a run unpacks, or the one that it packs.
type Archives struct{ In, Out string }

// Builds gives access to the earlier builds of the suites that are loaded. It must be closed.
type Builds struct {
	archives Archives
	log      *diag.Log

	file    *os.File                 // of archives.In
	archive *archive.Reader          // reads file
	suites  int                      // the SYCL suites that have been loaded
	earlier map[string]*earlierBuild // by execution root; only for suites in run-only that have a manifest
}

// An earlierBuild is a manifest, and the present sources to compare it with.
type earlierBuild struct {
	manifest *manifest.Manifest
	sources  *manifest.Sources
	users    map[string]int // of the manifest
}

// RemoveOldArchive removes the archive that an earlier build left at path, so that it cannot pass for that of
// a build which ends without one. Any other file stays. The path may be empty.
func RemoveOldArchive(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	old, err := archive.Open(file)
	if err == nil {
		old.Close()
	}
	_ = file.Close() // it was only read
	if err != nil {
		return nil
	}
	return os.Remove(files.RealPath(path))
}

// Open checks the archive's path and format, so that a mistake there costs no time.
func Open(archives Archives, log *diag.Log) (_ *Builds, err error) {
	b := &Builds{archives: archives, log: log, earlier: map[string]*earlierBuild{}}
	switch {
	case archives.In != "" && archives.Out != "":
		return nil, errors.New("--archive is for run-only and --archive-out for build-only; give one of them")
	case archives.Out != "":
		if info, err := os.Stat(archives.Out); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("--archive-out: %s is not a regular file", archives.Out)
		}
		return b, report.CheckWritable(archives.Out)
	case archives.In != "":
		if b.file, err = os.Open(archives.In); err != nil {
			return nil, fmt.Errorf("--archive: %w", err)
		}
		if b.archive, err = archive.Open(b.file); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", archives.In, err), b.file.Close())
		}
	}
	return b, nil
}

// Close closes the archive.
func (b *Builds) Close() {
	if b.archive != nil {
		b.archive.Close()
		_ = b.file.Close() // it was only read
	}
}

// Load is called for each SYCL suite before its machine is probed. In run-only, it reads the suite's manifest and
// returns the latest build in it. It returns nil in other modes, and if there is no manifest.
func (b *Builds) Load(in sycl.Inputs) (_ *sycl.Build, err error) {
	b.suites++
	if err := b.checkArchiveFits(in); err != nil || in.Mode() != sycl.RunOnly {
		return nil, err
	}
	var m *manifest.Manifest
	if b.archive != nil {
		m = b.archive.Manifest
	} else if m, err = manifest.Read(in.Base.ExecRoot); m == nil {
		return nil, err
	}
	b.earlier[in.Base.ExecRoot] = &earlierBuild{m, &manifest.Sources{Root: in.Base.SourceRoot}, m.Users()}
	return m.Builds[m.Latest], nil
}

// checkArchiveFits cannot look at the command line alone, because a suite can have a default mode.
func (b *Builds) checkArchiveFits(in sycl.Inputs) error {
	option, mode := "--archive", sycl.RunOnly
	if b.archives.Out != "" {
		option, mode = "--archive-out", sycl.BuildOnly
	}
	switch {
	case b.archives == (Archives{}):
		return nil
	case in.Mode() != mode:
		return fmt.Errorf("%s needs --param test-mode=%s", option, mode)
	case b.suites > 1:
		return fmt.Errorf("%s takes one SYCL suite, and %s is a second; give each its own run",
			option, in.Base.SourceRoot)
	}
	return nil
}
