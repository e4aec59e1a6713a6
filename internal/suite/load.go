package suite

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/revision"
)

// nativeRecursionLimit lets the values of an e2elit.toml use each other.
var nativeRecursionLimit = 10

func firstExisting(dir string, names ...string) string {
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// rootFile returns the file that makes dir a suite, or "".
func (f *finder) rootFile(dir string) string {
	prefix := f.options.ConfigPrefix
	python := firstExisting(dir, prefix+".site.cfg.py", prefix+".site.cfg", prefix+".cfg.py", prefix+".cfg")
	if len(f.configMap) > 0 && python != "" {
		for source, mapped := range f.configMap {
			if filepath.Base(source) == filepath.Base(python) && files.RealPath(source) == files.RealPath(python) {
				return mapped
			}
		}
	}
	if prefix != "lit" {
		return python
	}
	return cmp.Or(firstExisting(dir, config.FileName), python)
}

// isUpstreamSYCL reports whether dir is the source folder of intel/llvm's suite.
func isUpstreamSYCL(dir string) bool { return revision.Read(dir).ConfigFile != "" }

// suiteAt returns the suite that dir marks, loading it on first use, or nil.
func (f *finder) suiteAt(ctx context.Context, dir string) (*Suite, error) {
	file := f.rootFile(dir)
	if file == "" {
		return nil, nil
	}
	key := filepath.Join(files.RealPath(filepath.Dir(file)), filepath.Base(file))
	if s := f.suites[key]; s != nil {
		return s, nil
	}
	f.options.Log.Debugf("loading suite config '%s'", file)
	s := &Suite{Home: files.RealPath(dir), File: &config.File{}, dirs: map[string]*Dir{}}
	if err := f.load(ctx, s, file); err != nil {
		return nil, err
	}
	f.suites[key] = s
	f.found.Suites = append(f.found.Suites, s)
	return s, nil
}

func (f *finder) load(ctx context.Context, s *Suite, file string) (err error) {
	root := pyconfig.Loaded{Dir: f.options.DefaultDir(), Handle: pyconfig.NoHandle}
	s.defaults = f.options.DefaultDir()
	switch name := filepath.Base(file); {
	case name == config.FileName:
		root.Dir.FormatSettings.Name = config.ShTestFormat
	case name == "lit.cfg.py" && isUpstreamSYCL(filepath.Dir(file)):
		root.Dir.FormatSettings.Name = config.SYCLFormat
	default:
		if root, err = f.python.LoadRoot(ctx, root.Dir, file); err != nil {
			return err
		}
	}
	dir := root.Dir
	dir.SourceRoot = files.RealPath(cmp.Or(dir.SourceRoot, s.Home))
	dir.ExecRoot = f.execRoot(dir, cmp.Or(dir.ExecRoot, root.Values["sycl_obj_root"], s.Home))
	s.SourceRoot, s.ExecRoot = dir.SourceRoot, dir.ExecRoot
	s.beforeProfile = &config.Dir{
		Features:      dir.Features.With(),
		Substitutions: slices.Clone(dir.Substitutions),
		Environment:   maps.Clone(dir.Environment),
	}

	// A plain suite that Python has configured needs nothing more.
	if root.Handle == pyconfig.NoHandle || dir.FormatSettings.Name == config.SYCLFormat {
		s.seed = pyconfig.Seed{Dir: dir, Base: root.Handle}
		root.Handle = pyconfig.NoHandle
		if err := f.configureNatively(ctx, s, root.Values); err != nil {
			return err
		}
	}
	s.Name = dir.Name
	s.Root, err = f.newDir(s, root, &Dir{}, file)
	return err
}

// execRoot applies --exec-root. Each suite after the first gets a folder of its own below that root.
func (f *finder) execRoot(dir *config.Dir, own string) string {
	if f.options.ExecRoot == "" {
		return files.RealPath(own)
	}
	root := files.RealPath(f.options.ExecRoot)
	if len(f.found.Suites) == 0 {
		return root
	}
	inside, err := filepath.Rel(f.found.Suites[0].SourceRoot, dir.SourceRoot)
	if err == nil && filepath.IsLocal(inside) {
		return filepath.Join(root, inside)
	}
	return filepath.Join(root, "suites", strings.ReplaceAll(dir.SourceRoot, ":", ""))
}

// configureNatively completes the root configuration from the suite's e2elit.toml, if any, and its profile.
func (f *finder) configureNatively(ctx context.Context, s *Suite, site map[string]string) (err error) {
	if path := firstExisting(s.SourceRoot, config.FileName); path != "" {
		if s.File, err = config.ReadFile(path); err != nil {
			return err
		}
		for _, warning := range s.File.Warnings() {
			f.options.Log.Warnf("%s", warning)
		}
	}
	dir, file := s.seed.Dir, s.File
	dir.Name = filepath.Base(s.SourceRoot)
	dir.Suffixes = []string{".test"}
	dir.RecursionLimit = &nativeRecursionLimit
	dir.Retries = f.options.MaxRetries
	dir.Features.Add(file.Features...)
	s.seed.Params = file.DefaultParams()

	isSYCL := dir.FormatSettings.Name == config.SYCLFormat ||
		file.Profile == config.SYCLProfile ||
		file.Profile == "" && isUpstreamSYCL(s.SourceRoot)
	if isSYCL {
		in := sycl.Inputs{
			Params: f.options.Params, Site: site, File: file, Base: dir, Path: f.options.Path, Log: f.options.Log,
		}
		if !f.options.BuiltinProfile {
			in.SuiteFile = &sycl.SuiteFile{Python: f.python, Site: s.seed.Base}
		}
		if s.Machine, err = f.options.Machine(ctx, in); err != nil {
			return err
		}
		s.Machine.Configure(&s.seed)
	} else {
		dir.Features.Add(config.HostFeatures()...)
		for name, value := range file.Environment {
			dir.Environment.Set(name, value)
		}
	}
	dir.Name = cmp.Or(file.Name, dir.Name)
	if file.Timeout != nil {
		dir.Timeout = nil // e2elit.toml wins over a root file in Python
	}
	if file.Suffixes != nil {
		dir.Suffixes = file.Suffixes
	}
	dir.Substitutions = slices.Concat(file.Entries(), slices.DeleteFunc(dir.Substitutions, file.Overrides))
	return nil
}
