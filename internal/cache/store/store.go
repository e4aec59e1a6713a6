// Package store keeps the compile cache's files: checksummed, published by rename,
// and named so that they cannot be mistaken for anything else in the folder.
// A Store is safe for concurrent use, also by several processes.
package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/e2elit/e2elit/internal/base/files"
)

// header starts every file. Its number changes with the layout of the files.
const header = "e2elit compile cache 2\n"

// variants is how many results one key keeps, so that undoing an edit is a hit.
const variants = 4

// ErrDamaged means that a file is not what this version wrote under that name.
var ErrDamaged = errors.New("damaged, or from another version")

// The constructors fail only for invalid options, and these are fixed.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithLowerEncoderMem(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

// A Key names the entries of one command.
type Key [sha256.Size]byte

// A Store is the cache's part of a folder.
type Store struct{ root string }

// At returns the store in dir. Nothing is made until something is written.
func At(dir string) Store { return Store{filepath.Join(dir, "e2elit-store")} }

// Record returns the path of the bookkeeping file with the given lower-case name.
func (s Store) Record(name string) string { return filepath.Join(s.root, name+".record") }

// Entries returns the paths of key's entries, most recently used first.
func (s Store) Entries(key Key) []string {
	used := map[string]time.Time{}
	var paths []string
	for slot := range variants {
		path := s.entryPath(key, slot)
		if info, err := os.Stat(path); err == nil {
			used[path] = info.ModTime()
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return used[b].Compare(used[a]) })
	return paths
}

// NextEntry returns the path for key's next entry: a free one, or else the least recently used.
func (s Store) NextEntry(key Key) string {
	taken := s.Entries(key)
	for slot := range variants {
		if path := s.entryPath(key, slot); !slices.Contains(taken, path) {
			return path
		}
	}
	return taken[len(taken)-1]
}

func (s Store) entryPath(key Key, slot int) string {
	return filepath.Join(s.root, fmt.Sprintf("%x", key[:1]), fmt.Sprintf("%x-%d.entry", key[:], slot))
}

// Index returns the path of a small file that describes entries, and outlasts their eviction.
func (s Store) Index(key Key) string {
	return filepath.Join(s.root, fmt.Sprintf("%x", key[:1]), fmt.Sprintf("%x.index", key[:]))
}

// Touch marks an entry as just used. A read-only cache simply keeps its old order.
func Touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// Write publishes value at path and returns the file's size.
// It does not sync: what a power cut leaves behind fails the checksum.
func Write(path string, value any) (int64, error) {
	var plain bytes.Buffer
	if err := gob.NewEncoder(&plain).Encode(value); err != nil {
		return 0, err
	}
	body := encoder().EncodeAll(plain.Bytes(), nil)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return 0, err
	}
	data := slices.Concat([]byte(header), checksum(path, body), body)
	return int64(len(data)), files.WriteAtomic(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Read loads what [Write] put at path.
func Read(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	rest, ok := bytes.CutPrefix(data, []byte(header))
	if !ok || len(rest) < sha256.Size {
		return ErrDamaged
	}
	sum, body := rest[:sha256.Size], rest[sha256.Size:]
	if !bytes.Equal(sum, checksum(path, body)) {
		return ErrDamaged
	}
	plain, err := decoder().DecodeAll(body, nil)
	if err != nil {
		return ErrDamaged
	}
	if err := gob.NewDecoder(bytes.NewReader(plain)).Decode(value); err != nil {
		return ErrDamaged
	}
	return nil
}

// checksum covers the name too, so that an intact entry under another key counts as damaged.
func checksum(path string, body []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(filepath.Base(path)))
	hash.Write(body)
	return hash.Sum(nil)
}

// Lock waits until no other user of the store holds any of the names. The kernel
// releases the locks of a process that is killed.
func (s Store) Lock(ctx context.Context, names ...string) (unlock func(), err error) {
	if err := os.MkdirAll(s.root, 0o777); err != nil {
		return nil, err
	}
	lock, err := files.OpenLock(s.Record("lock"))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(slices.Values(names)) { // one order, so no deadlock
		if err := lockName(ctx, lock, name); err != nil {
			lock.Close()
			return nil, err
		}
	}
	return lock.Close, nil
}

// lockName waits for the byte of the lock file that stands for name.
func lockName(ctx context.Context, lock *files.Lock, name string) error {
	sum := sha256.Sum256([]byte(name))
	offset := int64(binary.BigEndian.Uint64(sum[:]) >> 2)
	for {
		if locked, err := lock.TryLockByte(offset); locked || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}
