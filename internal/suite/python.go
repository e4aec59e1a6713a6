package suite

import (
	"cmp"
	"context"
	"fmt"

	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// preparePython readies a configuration's format for running in Python, or sets Dir.Unavailable.
func (f *finder) preparePython(ctx context.Context, s *Suite, dir *Dir) (err error) {
	if dir.Python != nil {
		return nil
	}
	if s.Root.handle == pyconfig.NoHandle {
		if s.Root.handle, err = f.python.Create(ctx, s.seedWithTimeout(), dir.file); err != nil {
			return err
		}
	}
	format, err := f.python.PrepareFormat(ctx, dir.file, dir.handle, s.Root.handle, s.Root.Dir)
	if err != nil {
		return err
	}
	dir.Python = &format
	if format.Missing != "" {
		dir.Unavailable = fmt.Errorf("%s, so its tests run in Python, but %s", dir.WhyPython(), format.Missing)
	}
	return nil
}

// WhyPython says what keeps e2elit from running the folder's tests natively.
func (d *Dir) WhyPython() string {
	settings := d.FormatSettings
	switch {
	case settings.Custom:
		for d.parent != nil && d.parent.FormatSettings.Custom && d.parent.FormatSettings.Class == settings.Class {
			d = d.parent
		}
		return fmt.Sprintf("%s sets the test format %s", d.file, settings.Class)
	case settings.PatchedBy != "":
		return settings.PatchedBy + " changes lit's library"
	}
	return "--suite-format asks for the suite's format.py"
}

// FindInPython has the folder's format name the tests of a subfolder or a file.
func (f Folder) FindInPython(ctx context.Context, inSuite string, isFile bool) ([]Test, error) {
	found, err := f.python.FindTests(ctx, *f.Dir.Python, inSuite, isFile)
	if err != nil {
		return nil, fmt.Errorf("finding the tests of %s: %w", under(f.Suite.SourceRoot, inSuite), err)
	}
	tests := make([]Test, len(found))
	for i, t := range found {
		made := &Made{File: t.File, From: inSuite, Detail: t.Handle, HasGroup: true}
		tests[i] = Test{Path: cmp.Or(t.Path, inSuite), Group: t.Group, Made: made}
	}
	return tests, nil
}
