package archive

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
)

// These two bound the encoder's memory, which grows with the window and with the number of processors.
const (
	packWindow  = 1 << 20
	maxEncoders = 2
)

// Packed says what went into an archive.
type Packed struct {
	Files    int
	Missing  []string // listed in the manifest, but no longer there
	Warnings []string
}

// Pack writes the manifest of an execution root, and the files that it lists.
func Pack(ctx context.Context, w io.Writer, root string, m *manifest.Manifest) (Packed, error) {
	l := &lister{root: root, listed: map[string]bool{}}
	names := m.Files()
	for _, name := range names {
		l.listed[name] = true
	}
	var entries []*entry
	for _, name := range names {
		e, err := l.entry(name)
		if err != nil {
			return Packed{}, err
		}
		if e != nil {
			entries = append(entries, e)
		}
	}
	x := &index{Version: Version, Entries: len(entries), Copies: map[string]string{}, HardLinks: map[string]string{}}
	if err := linkDuplicates(entries, x); err != nil {
		return Packed{}, err
	}
	compressed, err := zstd.NewWriter(w, zstd.WithWindowSize(packWindow),
		zstd.WithConcurrentBlocks(true), zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), maxEncoders)))
	if err != nil {
		return Packed{}, err
	}
	err = writeStream(ctx, tar.NewWriter(compressed), x, m, entries)
	if closeErr := compressed.Close(); err == nil {
		err = closeErr
	}
	return Packed{Files: len(entries), Missing: l.missing, Warnings: l.warnings}, err
}

func writeStream(ctx context.Context, out *tar.Writer, x *index, m *manifest.Manifest, entries []*entry) error {
	encodeIndex := func(w io.Writer) error { return json.NewEncoder(w).Encode(x) }
	if err := writeJSON(out, indexName, encodeIndex); err != nil {
		return err
	}
	if err := writeJSON(out, manifest.FileName, m.Encode); err != nil {
		return err
	}
	buffer := make([]byte, bufferSize)
	for _, e := range entries {
		if err := out.WriteHeader(&e.header); err != nil {
			return err
		}
		if e.header.Size > 0 {
			if err := writeContents(ctx, out, e, buffer); err != nil {
				return err
			}
		}
	}
	return out.Close()
}

func writeJSON(out *tar.Writer, name string, encode func(io.Writer) error) error {
	var text bytes.Buffer
	if err := encode(&text); err != nil {
		return err
	}
	if text.Len() > maxJSONSize {
		return fmt.Errorf("%s would exceed the limit of %d MiB; pack fewer tests into one archive",
			name, maxJSONSize>>20)
	}
	header := &tar.Header{Name: name, Mode: 0o644, Size: int64(text.Len()), ModTime: time.Unix(0, 0)}
	if err := out.WriteHeader(header); err != nil {
		return err
	}
	_, err := text.WriteTo(out)
	return err
}

func writeContents(ctx context.Context, out io.Writer, e *entry, buffer []byte) error {
	file, err := os.Open(e.file)
	if err != nil {
		return err
	}
	size, err := io.CopyBuffer(out, cancellableReader{ctx, file}, buffer)
	if errors.Is(err, tar.ErrWriteTooLong) || err == nil && size != e.header.Size {
		err = fmt.Errorf("%s changed while it was being packed; let other runs in this execution root end first",
			e.file)
	}
	return errors.Join(err, file.Close())
}
