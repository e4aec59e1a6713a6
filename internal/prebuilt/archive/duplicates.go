package archive

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"unicode/utf8"
)

// linkDuplicates turns each file that repeats an earlier one into a link to it. Few files are read
// twice for this, because only those with the same size and samples are hashed.
func linkDuplicates(entries []*entry, x *index) error {
	bySize := map[int64][]*entry{}
	for _, e := range entries {
		// The index is JSON, which can hold only names in UTF-8.
		if e.header.Typeflag == tar.TypeReg && utf8.ValidString(e.header.Name) {
			bySize[e.header.Size] = append(bySize[e.header.Size], e)
		}
	}
	groups, err := splitByHash(slices.Collect(maps.Values(bySize)), samples)
	if err != nil {
		return err
	}
	groups, err = splitByHash(groups, func(file *os.File, _ int64) io.Reader { return file })
	if err != nil {
		return err
	}
	for _, same := range groups {
		linkToFirst(same, x)
	}
	return nil
}

// samples reads the start, the middle and the end of a file.
func samples(file *os.File, size int64) io.Reader {
	const length = 4 << 10
	return io.MultiReader(
		io.NewSectionReader(file, 0, length),
		io.NewSectionReader(file, size/2, length),
		io.NewSectionReader(file, max(0, size-length), length),
	)
}

// splitByHash splits each group by the hash of a part of its files. It drops groups of one file.
func splitByHash(groups [][]*entry, part func(*os.File, int64) io.Reader) (finer [][]*entry, err error) {
	for _, group := range groups {
		if len(group) < 2 {
			continue
		}
		byHash := map[string][]*entry{}
		for _, e := range group {
			file, err := os.Open(e.file)
			if err != nil {
				return nil, err
			}
			hash := sha256.New()
			_, err = io.Copy(hash, part(file, e.header.Size))
			if err = errors.Join(err, file.Close()); err != nil {
				return nil, err
			}
			key := string(hash.Sum(nil))
			byHash[key] = append(byHash[key], e)
		}
		for _, same := range byHash {
			finer = append(finer, same)
		}
	}
	return finer, nil
}

// linkToFirst takes files with the same contents, in the order of the stream, and turns all but the first into links.
func linkToFirst(same []*entry, x *index) {
	byTime := map[int64][]*entry{} // hard links have the same time, so only those files need comparing
	for i, e := range same {
		h := &e.header
		stamp := h.ModTime.UnixNano()
		if linked := sameFile(byTime[stamp], e); linked != nil {
			h.Linkname = linked.header.Name
			x.HardLinks[h.Name] = h.Linkname
		} else {
			byTime[stamp] = append(byTime[stamp], e)
			if i == 0 {
				continue
			}
			h.Linkname = same[0].header.Name
			x.Copies[h.Name] = h.Linkname
		}
		h.Typeflag = tar.TypeLink
		h.Size = 0
	}
}

// sameFile returns the entry that e is a hard link to. A followed symbolic link is never a hard link.
func sameFile(candidates []*entry, e *entry) *entry {
	for _, other := range candidates {
		if !e.followed && !other.followed && os.SameFile(other.info, e.info) {
			return other
		}
	}
	return nil
}
