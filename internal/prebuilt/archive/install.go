package archive

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
)

// Check returns an error if an existing file prevents [Staged.Install]. It changes nothing.
// An existing file for which protected is true must not be replaced by different contents.
func (s *Staged) Check(protected func(name string) bool) error {
	dirs := map[string]bool{} // those that the archive makes, or that are known to be no links
	for _, h := range s.wanted {
		for dir := path.Dir(h.Name); dir != "." && !dirs[dir]; dir = path.Dir(dir) {
			if info, err := os.Lstat(s.destination(dir)); err == nil && !info.IsDir() {
				return fmt.Errorf("cannot unpack into %s, which is a link or a file; "+
					"remove it, or give another --exec-root", s.destination(dir))
			}
			dirs[dir] = true
		}
		dirs[h.Name] = h.Typeflag == tar.TypeDir
		if info, err := os.Lstat(s.destination(h.Name)); err == nil && protected(h.Name) && !s.matches(h, info) {
			return fmt.Errorf("unpacking would replace %s, which may be a source; "+
				"remove it, or give another --exec-root", s.destination(h.Name))
		}
	}
	return nil
}

func (s *Staged) destination(name string) string {
	return filepath.Join(s.root, filepath.FromSlash(name))
}

// matches reports whether the existing file at an entry's destination is identical to the entry.
func (s *Staged) matches(h *tar.Header, existing fs.FileInfo) bool {
	switch h.Typeflag {
	case tar.TypeDir:
		return existing.IsDir()
	case tar.TypeSymlink:
		target, err := os.Readlink(s.destination(h.Name))
		return err == nil && filepath.ToSlash(target) == h.Linkname
	}
	if !existing.Mode().IsRegular() {
		return false
	}
	existingHash, err := hashFile(s.destination(h.Name))
	stagedHash, stagedErr := hashFile(s.files[h.Name])
	return err == nil && stagedErr == nil && existingHash == stagedHash
}

func hashFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), errors.Join(err, file.Close())
}

// Install removes the obsolete files, and renames the new ones into their places. So a program that is
// running is never written to, and several shards can unpack into one root.
func (s *Staged) Install(obsolete []string) (err error) {
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	incoming := map[string]bool{}
	for _, h := range s.wanted {
		incoming[h.Name] = true
	}
	for _, name := range obsolete {
		if !incoming[name] {
			_ = root.Remove(name) // it may be gone, or a folder that is not empty
		}
	}
	made := map[string]bool{".": true}
	for i, h := range s.wanted {
		if dir := path.Dir(h.Name); !made[dir] {
			if err := root.MkdirAll(dir, 0o777); err != nil {
				return err
			}
			made[dir] = true
		}
		if err := s.install(root, h, i); err != nil {
			return err
		}
	}
	return nil
}

func (s *Staged) install(root *os.Root, h *tar.Header, number int) error {
	if info, err := root.Lstat(h.Name); err == nil && info.IsDir() != (h.Typeflag == tar.TypeDir) {
		if err := root.RemoveAll(h.Name); err != nil {
			return err
		}
	}
	staged := s.files[h.Name]
	switch h.Typeflag {
	case tar.TypeDir:
		if err := root.MkdirAll(h.Name, 0o777); err != nil {
			return err
		}
		return root.Chmod(h.Name, fs.FileMode(h.Mode).Perm()|0o700) // or nothing could be put into it
	case tar.TypeSymlink:
		staged = filepath.Join(s.dir, "link"+strconv.Itoa(number))
		if err := os.Symlink(filepath.FromSlash(h.Linkname), staged); err != nil {
			return err
		}
	}
	return root.Rename(filepath.Join(filepath.Base(s.dir), filepath.Base(staged)), h.Name)
}
