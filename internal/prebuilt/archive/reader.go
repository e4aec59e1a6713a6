package archive

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/klauspost/compress/zstd"

	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
)

// A Reader reads an archive once, from its start to its end. It must be closed.
type Reader struct {
	Manifest *manifest.Manifest

	index   index
	decoder *zstd.Decoder
	stream  *tar.Reader
	kinds   map[string]byte // the type of each entry so far
	parents map[string]bool // the folders above those entries
}

var errNotOurArchive = errors.New("this is not an archive that --archive-out wrote; " +
	"unpack other kinds with their own tool, and leave out --archive")

// Open reads as far as the manifest.
func Open(input io.Reader) (*Reader, error) {
	decoder, err := zstd.NewReader(input, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(false))
	if err != nil {
		return nil, err
	}
	r := &Reader{
		decoder: decoder, stream: tar.NewReader(decoder), kinds: map[string]byte{}, parents: map[string]bool{},
	}
	if err := r.readStart(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close releases the decoder.
func (r *Reader) Close() { r.decoder.Close() }

func (r *Reader) readStart() error {
	text, err := r.readJSON(indexName)
	if errors.Is(err, zstd.ErrMagicMismatch) {
		return errNotOurArchive
	}
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, &r.index)
	switch {
	case r.index.Version > Version:
		return fmt.Errorf("the archive has format %d, and this e2elit reads format %d; use the release that packed it",
			r.index.Version, Version)
	case err != nil:
		return damaged(err)
	case r.index.Version != Version:
		return damaged(errors.New("it has no format version"))
	}
	text, err = r.readJSON(manifest.FileName)
	if err != nil {
		return err
	}
	r.Manifest, err = manifest.Parse(text)
	return err
}

func (r *Reader) readJSON(name string) ([]byte, error) {
	header, err := r.stream.Next()
	switch {
	case err != nil:
		return nil, damaged(err)
	case header.Name != name:
		return nil, errNotOurArchive
	case header.Size > maxJSONSize:
		return nil, fmt.Errorf("the archive's %s exceeds the limit of %d MiB", name, maxJSONSize>>20)
	}
	text := make([]byte, header.Size)
	if _, err := io.ReadFull(r.stream, text); err != nil {
		return nil, damaged(err)
	}
	return text, nil
}

// damaged turns an error from reading the stream into advice for the user.
func damaged(err error) error {
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the archive is truncated; fetch or build it again")
	}
	return fmt.Errorf("the archive is damaged (%w); fetch or build it again", err)
}

// next returns the next entry once it has been checked. At the end it verifies the checksum, and returns nil.
func (r *Reader) next() (*tar.Header, error) {
	header, err := r.stream.Next()
	if errors.Is(err, io.EOF) && len(r.kinds) == r.index.Entries {
		if _, err = io.Copy(io.Discard, r.decoder); err == nil {
			return nil, nil
		}
	}
	if err != nil {
		return nil, damaged(err)
	}
	if err := r.check(header); err != nil {
		return nil, fmt.Errorf("the archive is refused: %w", err)
	}
	return header, nil
}

func (r *Reader) check(h *tar.Header) error {
	if err := manifest.CheckName(h.Name); err != nil {
		return fmt.Errorf("the entry %w", err)
	}
	if r.kinds[h.Name] != 0 || r.parents[h.Name] && h.Typeflag != tar.TypeDir || len(r.kinds) >= r.index.Entries {
		return fmt.Errorf("the entry %q is one too many", h.Name)
	}
	for dir := path.Dir(h.Name); dir != "." && !r.parents[dir]; dir = path.Dir(dir) {
		if kind := r.kinds[dir]; kind != 0 && kind != tar.TypeDir {
			return fmt.Errorf("the entry %q lies below %q, which is not a folder", h.Name, dir)
		}
		r.parents[dir] = true
	}
	switch h.Typeflag {
	case tar.TypeReg, tar.TypeDir:
	case tar.TypeSymlink:
		if leadsOutside(h.Name, h.Linkname) {
			return fmt.Errorf("the link %q to %q leads outside the execution root", h.Name, h.Linkname)
		}
	case tar.TypeLink:
		kind := r.kinds[h.Linkname]
		targetIsFile := kind == tar.TypeReg || kind == tar.TypeLink
		if !targetIsFile || r.index.original(h.Name) != h.Linkname {
			return fmt.Errorf("the hard link %q to %q leads outside the archive's files", h.Name, h.Linkname)
		}
	default:
		return fmt.Errorf("the entry %q is neither a file, a folder nor a link", h.Name)
	}
	r.kinds[h.Name] = h.Typeflag
	return nil
}

// original returns the entry that has a file's contents, or "" if it has them itself.
func (x *index) original(name string) string {
	if target := x.HardLinks[name]; target != "" {
		return target
	}
	return x.Copies[name]
}
