package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/directives"
)

// folderAt returns a folder whose tests are wanted. Its Dir is nil if the folder is to be skipped.
func (f *finder) folderAt(ctx context.Context, s *Suite, inSuite string) (Folder, error) {
	dir, err := f.dirAt(ctx, s, inSuite)
	if err != nil {
		return Folder{}, err
	}
	settings := dir.FormatSettings
	isGoogleTest := settings.Name == config.GoogleTestFormat
	if f.options.SkipUnknownFormats && (settings.Custom || isGoogleTest) {
		f.options.Log.Warnf("%s uses the test format %s, and is left out", under(s.SourceRoot, inSuite), settings.Class)
		return Folder{}, nil
	}
	folder := Folder{Suite: s, Dir: dir, Path: inSuite, Options: &f.options, python: f.python}
	switch {
	case f.options.OnlyText && (settings.NeedsPython() || isGoogleTest):
		if f.options.Log.First("not text: " + dir.file) {
			f.options.Log.Notef("the tests that %s configures are left out, because only running their format, %s, "+
				"tells what they do", dir.file, settings.Class)
		}
		folder.Dir = dir.withoutTests()
	case settings.NeedsPython():
		if err := f.preparePython(ctx, s, dir); err != nil {
			return Folder{}, err
		}
	}
	return folder, nil
}

// withoutTests returns a copy in which no file is a test. Its subfolders are still entered.
func (d *Dir) withoutTests() *Dir {
	settings := *d.Dir
	settings.Suffixes = nil
	settings.Standalone = false
	return &Dir{Dir: &settings, Format: OneTestPerFile{}}
}

// dirAt returns the configuration of a folder. It evaluates the local files from the suite's root down, each once.
func (f *finder) dirAt(ctx context.Context, s *Suite, inSuite string) (dir *Dir, err error) {
	if known := s.dirs[inSuite]; known != nil {
		return known, nil
	}
	dir = s.Root
	if inSuite != "" {
		if dir, err = f.dirAt(ctx, s, parentOf(inSuite)); err != nil {
			return nil, err
		}
	}
	prefix := f.options.ConfigPrefix
	if file := firstExisting(under(s.SourceRoot, inSuite), prefix+".local.cfg.py", prefix+".local.cfg"); file != "" {
		if dir, err = f.loadLocal(ctx, s, dir, file); err != nil {
			return nil, err
		}
	}
	s.dirs[inSuite] = dir
	return dir, nil
}

func (f *finder) loadLocal(ctx context.Context, s *Suite, parent *Dir, file string) (_ *Dir, err error) {
	f.options.Log.Debugf("loading local config '%s'", file)
	if parent.handle == pyconfig.NoHandle {
		if parent.handle, err = f.python.Create(ctx, s.seedWithTimeout(), file); err != nil {
			return nil, err
		}
	}
	loaded, err := f.python.LoadLocal(ctx, parent.handle, file)
	if err != nil {
		return nil, err
	}
	dir, err := f.newDir(s, loaded, parent, file)
	if err == nil && s.Machine != nil {
		dir.ChecksForSeveralGPUs = parent.ChecksForSeveralGPUs || checksForSeveralGPUs(file)
	}
	return dir, err
}

// newDir completes a configuration that file has just made out of parent's: it adds the format, and parses
// the conditions.
func (f *finder) newDir(s *Suite, loaded pyconfig.Loaded, parent *Dir, file string) (_ *Dir, err error) {
	dir := &Dir{Dir: loaded.Dir, Env: loaded.Dir.Environment.List(), handle: loaded.Handle, file: file}
	if parent.Dir != nil {
		dir.parent = parent
	}
	dir.PercentT = f.options.PercentT
	dir.FormatSettings.FromSuite = f.options.SuiteFormat
	if dir.Format, err = f.options.NewFormat(loaded.Dir, s.Machine); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if dir.Unsupported {
		dir.SwitchedOffBy = cmp.Or(parent.SwitchedOffBy, file)
	}
	dir.Requires, err = parseConditions(directives.Requires, dir.RequiredFeatures, parent.Requires, file)
	if err != nil {
		return nil, err
	}
	dir.UnsupportedOn, err = parseConditions(
		directives.Unsupported, dir.UnsupportedFeatures, parent.UnsupportedOn, file)
	if err != nil {
		return nil, err
	}
	dir.XFail, err = parseConditions(directives.XFail, dir.XFailFeatures, parent.XFail, file)
	return dir, err
}

// parseConditions attributes each entry to file, unless it is one of the inherited ones.
func parseConditions(
	keyword string, texts []string, inherited []directives.Condition, file string,
) ([]directives.Condition, error) {
	list := make([]directives.Condition, len(texts))
	for i, text := range texts {
		origin := file
		if at := slices.IndexFunc(inherited, func(c directives.Condition) bool { return c.Text == text }); at >= 0 {
			origin = inherited[at].File
		}
		var err error
		if list[i], err = directives.NewCondition(keyword, text, origin, 0); err != nil {
			return nil, err
		}
	}
	return list, nil
}
