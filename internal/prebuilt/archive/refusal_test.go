//go:build unix

package archive_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
)

// tarOf returns an uncompressed stream with any index, manifest and entries.
func tarOf(t failer, index string, m *manifest.Manifest, entries ...tar.Header) []byte {
	var stream, text bytes.Buffer
	must(t, m.Encode(&text))
	out := tar.NewWriter(&stream)
	for _, file := range [][2]string{{".e2elit-archive.json", index}, {manifest.FileName, text.String()}} {
		must(t, out.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, err := out.Write([]byte(file[1]))
		must(t, err)
	}
	for _, h := range entries {
		h.Mode = 0o644
		must(t, out.WriteHeader(&h))
	}
	must(t, out.Close())
	return stream.Bytes()
}

var encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))

func compressed(stream []byte) []byte { return encoder.EncodeAll(stream, nil) }

func symlink(name, target string) tar.Header {
	return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
}

func TestBadEntriesAreRefused(t *testing.T) {
	dir := t.TempDir()
	for want, entries := range map[string][]tar.Header{
		`"../out" leads outside`:           {{Name: "../out"}},
		`"a/../../out" leads outside`:      {{Name: "a/../../out"}},
		`/out" leads outside`:              {{Name: dir + "/out"}},
		`link "l" to ".." leads outside`:   {symlink("l", "..")},
		`link "l" to "` + dir:              {symlink("l", dir)},
		`link "l" to "here/.." leads out`:  {symlink("here", "."), symlink("l", "here/..")},
		`"d/l/up" lies below "d/l"`:        {symlink("d/l", ".."), symlink("d/l/up", "../..")},
		`"d/l" is one too many`:            {symlink("d/l/up", "../.."), symlink("d/l", "..")},
		`"good" is one too many`:           {{Name: "good"}},
		`hard link "h" to "../out" leads`:  {{Typeflag: tar.TypeLink, Name: "h", Linkname: "../out"}},
		`neither a file, a folder nor a`:   {{Typeflag: tar.TypeFifo, Name: "pipe"}},
		`a name that e2elit keeps for its`: {{Name: manifest.FileName}},
	} {
		entries = append([]tar.Header{{Name: "good"}}, entries...)
		index := fmt.Sprintf(`{"version":1,"entries":%d}`, len(entries))
		data := compressed(tarOf(t, index, listing("good"), entries...))
		if err := unpack(bytes.NewReader(data), dir+"/root"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		wantContents(t, dir, nil)
		wantEmpty(t, dir+"/root")
	}
}

func TestBadStartsAreRefused(t *testing.T) {
	newer := listing()
	newer.Version = 2
	lacksAnEntry := tarOf(t, `{"version":1,"entries":2}`, listing("a"), tar.Header{Name: "a"})
	for want, data := range map[string][]byte{
		"truncated":                 nil,
		"not an archive that":       []byte("<html>Sign in to download</html>"),
		"the archive has format 2":  compressed(tarOf(t, `{"entries":[],"version":2}`, listing())),
		"no format version":         compressed(tarOf(t, `{}`, listing())),
		"archive is damaged":        compressed(tarOf(t, `{`, listing())),
		"the manifest has format 2": compressed(tarOf(t, `{"version":1}`, newer)),
		`"../x" leads outside`:      compressed(tarOf(t, `{"version":1}`, listing("../x"))),
		"archive is truncated":      compressed(lacksAnEntry),
	} {
		root := t.TempDir()
		if err := unpack(bytes.NewReader(data), root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		wantEmpty(t, root)
	}
}

func TestNoCutOrChangedByteGoesUnnoticed(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	write(t, from, "a", noise(200), 0o644)
	write(t, from, "b", noise(300<<10), 0o644)
	data, _ := pack(t, from, "a", "b")
	for at := 0; at < len(data); at++ {
		if at > 40 && at < len(data)-20 {
			at = min(at+at/8, len(data)-20)
		}
		err := unpack(bytes.NewReader(data[:at]), to, "a")
		if err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("cut at %d of %d: %v", at, len(data), err)
		}
		wantEmpty(t, to)
		changed := bytes.Clone(data)
		changed[at] ^= 0x55
		if err := unpack(bytes.NewReader(changed), to); err != nil {
			wantEmpty(t, to)
		} else if !maps.Equal(contents(t, to), contents(t, from)) { // a few header bits mean nothing
			t.Fatalf("a change at %d gave other files", at)
		}
		must(t, os.RemoveAll(to))
	}
}

func TestAConflictingFileLeavesTheRootUnchanged(t *testing.T) {
	from, to, elsewhere := t.TempDir(), t.TempDir(), t.TempDir()
	for _, name := range []string{"a", "made.cpp", "z/Output/b"} {
		write(t, from, name, "built", 0o644)
	}
	data, _ := pack(t, from, "a", "made.cpp", "z/Output/b")
	refused := func(want string) {
		t.Helper()
		before := contents(t, to)
		if err := unpack(bytes.NewReader(data), to); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
		wantContents(t, to, before)
	}
	write(t, to, "made.cpp", "mine", 0o644)
	refused("may be a source")
	write(t, to, "made.cpp", "built", 0o644)
	must(t, os.Symlink(elsewhere, filepath.Join(to, "z")))
	refused("which is a link or a file")
	wantEmpty(t, elsewhere)
	must(t, os.Remove(filepath.Join(to, "z")))
	must(t, unpack(bytes.NewReader(data), to))
}

// FuzzUnpack changes the stream below the compression, whose checksum would stop nearly every input.
func FuzzUnpack(f *testing.F) {
	f.Add(tarOf(f, `{"version":1,"entries":4,"copies":{"d/b":"a"}}`, listing("a", "d", "d/b", "d/l"),
		tar.Header{Name: "a"},
		tar.Header{Typeflag: tar.TypeDir, Name: "d"},
		tar.Header{Typeflag: tar.TypeLink, Name: "d/b", Linkname: "a"},
		symlink("d/l", "../a")))
	f.Fuzz(func(t *testing.T, stream []byte) {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		root := filepath.Join(dir, "root")
		_ = unpack(bytes.NewReader(compressed(stream)), root) // an error is acceptable here
		for name := range contents(t, dir) {
			place, err := filepath.EvalSymlinks(filepath.Join(dir, name))
			if err == nil && !strings.HasPrefix(place+"/", root+"/") {
				t.Errorf("%s leads to %s", name, place)
			}
		}
	})
}
