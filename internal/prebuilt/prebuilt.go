// Package prebuilt connects the two halves of a split run. Build-only records what it built in a manifest,
// and may pack it into an archive. Run-only reads both, so that planning knows what each test's build left.
package prebuilt

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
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

	file      *os.File                      // of archives.In
	archive   *archive.Reader               // reads file
	suites    int                           // the SYCL suites that have been loaded
	manifests map[string]*manifest.Manifest // by execution root; only those of suites in run-only
}

// Open checks the archive's path and format, so that a mistake there costs no time.
func Open(archives Archives, log *diag.Log) (_ *Builds, err error) {
	b := &Builds{archives: archives, log: log, manifests: map[string]*manifest.Manifest{}}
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
	b.manifests[in.Base.ExecRoot] = m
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

// listSome lists the first few names, and counts the rest.
func listSome(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
