package suite

import (
	"context"
	"fmt"

	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// dirAt returns the configuration of a directory whose tests are wanted, or nil if it is to be skipped.
func (f *finder) dirAt(ctx context.Context, s *Suite, inSuite string) (*Dir, error) {
	dir, err := f.inherit(ctx, s, inSuite)
	if err != nil || dir.Format.Kind != config.UnknownFormat {
		return dir, err
	}
	subject := fmt.Sprintf("%s uses the test format %s", under(s.SourceRoot, inSuite), dir.Format.Class)
	if f.SkipUnknownFormats {
		f.Log.Warnf("%s, and is left out", subject)
		return nil, nil
	}
	return nil, fmt.Errorf("%s; e2elit runs ShTest, ExecutableTest and SYCLEndToEndTest only. Run that folder with lit, and give --skip-unknown-formats here", subject)
}

// inherit evaluates the local files from the suite's root down to a directory, each once.
func (f *finder) inherit(ctx context.Context, s *Suite, inSuite string) (dir *Dir, err error) {
	if dir = s.dirs[inSuite]; dir != nil {
		return dir, nil
	}
	if dir = s.Root; inSuite != "" {
		if dir, err = f.inherit(ctx, s, parentOf(inSuite)); err != nil {
			return nil, err
		}
	}
	prefix := f.Settings.ConfigPrefix
	if file := firstExisting(under(s.SourceRoot, inSuite), prefix+".local.cfg.py", prefix+".local.cfg"); file != "" {
		if dir, err = f.loadLocal(ctx, s, dir, file); err != nil {
			return nil, err
		}
	}
	s.dirs[inSuite] = dir
	return dir, nil
}

func (f *finder) loadLocal(ctx context.Context, s *Suite, parent *Dir, file string) (_ *Dir, err error) {
	f.Log.Debugf("loading local config '%s'", file)
	if parent.handle == pyconfig.NoHandle {
		if parent.handle, err = f.python.Create(ctx, s.seed, file); err != nil {
			return nil, err
		}
	}
	loaded, err := f.python.LoadLocal(ctx, parent.handle, file)
	if err != nil {
		return nil, err
	}
	if loaded.Dir.Format.Kind == config.SYCLFormat {
		if err := s.Machine.CheckDevices(loaded.Dir.Devices); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return newDir(loaded.Dir, parent, file, loaded.Handle)
}
