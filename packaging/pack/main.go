// Command pack archives folders so that the result depends on nothing but their names and contents:
// not on owners, modes, times, the order on disk, or the builder's tar and zip.
//
//	pack UNIX_TIME OUTPUT_FOLDER FOLDER...
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 4 {
		log.Fatal("usage: pack UNIX_TIME OUTPUT_FOLDER FOLDER...")
	}
	seconds, err := strconv.ParseInt(os.Args[1], 10, 64)
	if err == nil {
		err = pack(time.Unix(seconds, 0).UTC(), os.Args[2], os.Args[3:])
	}
	if err != nil {
		log.Fatal("pack: ", err)
	}
}

func pack(modified time.Time, output string, folders []string) error {
	if err := os.MkdirAll(output, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, folder := range folders {
		name, write := filepath.Base(folder)+".tar.gz", writeTar
		if strings.Contains(name, "-windows-") {
			name, write = filepath.Base(folder)+".zip", writeZip
		}
		files, err := read(folder)
		if err != nil {
			return err
		}
		var archive bytes.Buffer
		if err := write(&archive, files, modified); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(output, name), archive.Bytes(), 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
	}
	return os.WriteFile(filepath.Join(output, "SHA256SUMS"), sums.Bytes(), 0o666)
}

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// read returns the files in lexical order. Those in bin/ are executable.
func read(folder string) (files []file, err error) {
	tree := os.DirFS(folder)
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f := file{name: path.Join(filepath.Base(folder), name), mode: 0o644}
		if path.Dir(name) == "bin" {
			f.mode = 0o755
		}
		f.data, err = fs.ReadFile(tree, name)
		files = append(files, f)
		return err
	})
	return files, err
}

func writeTar(out io.Writer, files []file, modified time.Time) error {
	compressor := gzip.NewWriter(out)
	archive := tar.NewWriter(compressor)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modified}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressor.Close())
}

func writeZip(out io.Writer, files []file, modified time.Time) error {
	archive := zip.NewWriter(out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
