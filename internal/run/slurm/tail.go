package slurm

import (
	"bufio"
	"io"
	"os"
)

// A tail reads a file that another machine is appending to.
type tail struct {
	path   string
	offset int64
}

// read calls each for every new complete line. What cannot be read now is left for the next call.
func (t *tail) read(each func(line []byte)) {
	file, err := os.Open(t.path) // NFS promises fresh data only on opening
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }() // it was only read
	if _, err := file.Seek(t.offset, io.SeekStart); err != nil {
		return
	}
	in := bufio.NewReader(file)
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		t.offset += int64(len(line))
		each(line)
	}
}
