//go:build unix

package archive_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/prebuilt/archive"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func write(t failer, root, name, text string, mode fs.FileMode) {
	t.Helper()
	file := filepath.Join(root, name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o777))
	must(t, os.WriteFile(file, []byte(text), 0o600))
	must(t, os.Chmod(file, mode))
}

func listing(files ...string) *manifest.Manifest {
	m := manifest.New(&sycl.Build{})
	m.Tests["a.cpp"] = &manifest.Test{Build: m.Latest, Outcome: manifest.Built, Files: files}
	return m
}

func pack(t failer, root string, files ...string) ([]byte, archive.Packed) {
	t.Helper()
	var out bytes.Buffer
	packed, err := archive.Pack(context.Background(), &out, root, listing(files...))
	must(t, err)
	return out.Bytes(), packed
}

// unpack installs the named files, or else all.
func unpack(input io.Reader, root string, names ...string) error {
	r, err := archive.Open(input)
	if err != nil {
		return err
	}
	defer r.Close()
	if names == nil {
		names = r.Manifest.Files()
	}
	staged, err := r.Stage(context.Background(), root, names)
	if err != nil {
		return err
	}
	if err = staged.Check(func(name string) bool { return strings.HasSuffix(name, ".cpp") }); err == nil {
		err = staged.Install(nil)
	}
	return errors.Join(err, staged.Close())
}

// contents describes each file and link below root.
func contents(t failer, root string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(file, root+"/")
		if target, err := os.Readlink(file); err == nil {
			found[name] = "-> " + target
			return nil
		}
		info, _ := entry.Info()
		text, err := os.ReadFile(file)
		found[name] = fmt.Sprintf("%o %s", info.Mode().Perm(), text)
		return err
	}))
	return found
}

func wantContents(t failer, root string, want map[string]string) {
	t.Helper()
	if got := contents(t, root); !maps.Equal(got, want) {
		t.Fatalf("the root holds %.200q, want %.200q", got, want)
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestAnySelectionComesBackExactly(t *testing.T) {
	// The last two differ only where no sample is taken.
	long := noise(40 << 10)
	texts := []string{"", "a", "b", long, long[:5000] + "\x00\x00\x00" + long[5003:]}
	folders := []string{"", "Output/", "é b/Output/", strings.Repeat("long", 50) + "/"}
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(parent, "")
		must(t, err)
		from, to := filepath.Join(dir, "from"), filepath.Join(dir, "to")
		var names, chosen []string
		for i := range rapid.IntRange(1, 8).Draw(t, "files") {
			name := fmt.Sprint(rapid.SampledFrom(folders).Draw(t, "folder"), "f", i)
			mode := rapid.SampledFrom([]fs.FileMode{0o644, 0o755, 0o400}).Draw(t, "mode")
			write(t, from, name, rapid.SampledFrom(texts).Draw(t, "text"), mode)
			if i > 0 && rapid.Bool().Draw(t, "hard link") {
				must(t, os.Remove(filepath.Join(from, name)))
				target := rapid.SampledFrom(names).Draw(t, "target")
				must(t, os.Link(filepath.Join(from, target), filepath.Join(from, name)))
			}
			names = append(names, name)
			if i == 0 || rapid.Bool().Draw(t, "chosen") {
				chosen = append(chosen, name)
			}
		}
		data, _ := pack(t, from, names...)
		must(t, unpack(bytes.NewReader(data), to, chosen...))
		want := contents(t, from)
		maps.DeleteFunc(want, func(name, _ string) bool { return !slices.Contains(chosen, name) })
		wantContents(t, to, want)
		for _, a := range chosen {
			for _, b := range chosen {
				if was, is := sameFile(t, from, a, b), sameFile(t, to, a, b); was != is {
					t.Fatalf("%s and %s were one file: %v; are one file: %v", a, b, was, is)
				}
			}
		}
	})
}

func sameFile(t failer, root, a, b string) bool {
	first, err := os.Stat(filepath.Join(root, a))
	must(t, err)
	second, err := os.Stat(filepath.Join(root, b))
	must(t, err)
	return os.SameFile(first, second)
}

func TestIdenticalFilesAreStoredOnce(t *testing.T) {
	root := t.TempDir()
	text := noise(3 << 20) // too long for zstd to see the repeat
	write(t, root, "a", text, 0o755)
	write(t, root, "b", text, 0o644)
	if data, _ := pack(t, root, "a", "b"); len(data) > len(text)+4096 {
		t.Errorf("the archive has %d bytes for twice the same %d", len(data), len(text))
	}
}

func TestLinksWorkInAnotherRoot(t *testing.T) {
	from, to, elsewhere := t.TempDir(), t.TempDir(), t.TempDir()
	write(t, from, "Output/lib.so.1", "library", 0o755)
	write(t, from, "input.txt", "source", 0o644)
	write(t, elsewhere, "data", "far", 0o644)
	names := []string{"Output/lib.so.1", "Output/gone"}
	for name, target := range map[string]string{
		"relative": "lib.so.1", "absolute": from + "/Output/lib.so.1",
		"indirect": "../Output/../Output/lib.so.1", "dangling": "later",
		"source": "../input.txt", "far": elsewhere + "/data", "folder": elsewhere,
	} {
		must(t, os.Symlink(target, filepath.Join(from, "Output", name)))
		names = append(names, "Output/"+name)
	}
	data, packed := pack(t, from, names...)
	must(t, unpack(bytes.NewReader(data), to))
	wantContents(t, to, map[string]string{
		"Output/lib.so.1": "755 library", "Output/relative": "-> lib.so.1", "Output/absolute": "-> lib.so.1",
		"Output/indirect": "-> lib.so.1", "Output/dangling": "-> later",
		"Output/source": "644 source", "Output/far": "644 far",
	})
	warned := len(packed.Warnings) == 1 && strings.Contains(packed.Warnings[0], "Output/folder is left out")
	if !warned || !slices.Equal(packed.Missing, []string{"Output/gone"}) {
		t.Errorf("got %+v", packed)
	}
}

func TestUnpackingReplacesWhatIsThere(t *testing.T) {
	from, to, elsewhere := t.TempDir(), t.TempDir(), t.TempDir()
	write(t, from, "was-folder", "new", 0o644)
	write(t, from, "was-link", "new", 0o644)
	write(t, from, "was-file/inside", "new", 0o644)
	must(t, os.Chmod(filepath.Join(from, "was-file"), 0o750))
	write(t, to, "was-folder/old", "old", 0o644)
	write(t, to, "was-file", "old", 0o644)
	write(t, elsewhere, "kept", "old", 0o644)
	must(t, os.Symlink(elsewhere+"/kept", filepath.Join(to, "was-link")))
	data, _ := pack(t, from, "was-folder", "was-link", "was-file", "was-file/inside")
	must(t, unpack(bytes.NewReader(data), to))
	wantContents(t, to, contents(t, from))
	wantContents(t, elsewhere, map[string]string{"kept": "644 old"})
	if info, err := os.Stat(filepath.Join(to, "was-file")); err != nil || info.Mode().Perm() != 0o750 {
		t.Errorf("the folder is %v, %v", info, err)
	}
}

func TestARunningProgramCanBeReplaced(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	program, err := os.ReadFile(testenv.Program(t, "cat"))
	must(t, err)
	write(t, from, "cat", string(program), 0o755)
	data, _ := pack(t, from, "cat")
	for range 2 {
		must(t, unpack(bytes.NewReader(data), to))
		running := exec.Command(filepath.Join(to, "cat"))
		input, err := running.StdinPipe()
		must(t, err)
		must(t, running.Start())
		t.Cleanup(func() {
			_ = input.Close()
			_ = running.Wait()
		})
	}
}

func TestTarCanReadIt(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	write(t, from, "é/Output/a", "same", 0o755)
	write(t, from, "é/Output/b", "same", 0o755)
	data, _ := pack(t, from, "é/Output/a", "é/Output/b")
	zstd, tar := testenv.Program(t, "zstd"), testenv.Program(t, "tar")
	command := exec.Command("sh", "-c", `"$0" -dc | "$1" -xpf - -C "$2"`, zstd, tar, to)
	command.Stdin = bytes.NewReader(data)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if m, err := manifest.Read(to); m == nil || contents(t, to)["é/Output/b"] != "755 same" {
		t.Errorf("manifest %v, %v; files %q", m, err, contents(t, to))
	}
}

func TestCancellingLeavesNothing(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	write(t, from, "a", "text", 0o644)
	data, _ := pack(t, from, "a")
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := archive.Pack(ctx, io.Discard, from, listing("a")); !errors.Is(err, context.Canceled) {
		t.Errorf("Pack: %v", err)
	}
	r, err := archive.Open(bytes.NewReader(data))
	must(t, err)
	defer r.Close()
	if _, err := r.Stage(ctx, to, []string{"a"}); !errors.Is(err, context.Canceled) {
		t.Errorf("Stage: %v", err)
	}
	wantEmpty(t, to)
}

func wantEmpty(t failer, root string) {
	t.Helper()
	if entries, _ := os.ReadDir(root); len(entries) > 0 {
		t.Fatalf("the root holds %v", entries)
	}
}
