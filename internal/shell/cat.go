package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
)

func cat(ctx context.Context, c *call) (int, error) {
	options, names, err := getopt(c.args, "v", "show-nonprinting")
	if err != nil {
		return 0, usageErrorf("Unsupported: 'cat':  %s", err)
	}
	out := c.stdout
	if len(options) > 0 {
		out = caretWriter{out}
	}
	if len(names) == 0 {
		names = []string{"/dev/stdin"}
	}
	for _, name := range names {
		if err := c.copyFile(ctx, out, name); isMachineFault(err) {
			return 0, err
		} else if name == "-" && errors.Is(err, fs.ErrNotExist) {
			return 0, usageError("Unsupported: 'cat':  '-' is a file name here; for standard input, write /dev/stdin")
		} else if err != nil {
			return c.fail("%s", pythonError(err, name))
		}
	}
	return 0, nil
}

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func (c *call) copyFile(ctx context.Context, out io.Writer, name string) error {
	in, release, err := c.open(ctx, name)
	if err != nil {
		return err
	}
	defer release()
	if size, ok := sameRegularFile(in, c.stdout); ok {
		in = io.LimitReader(in, size) // or "cat f >> f" would fill the disk
	}
	buffer := copyBuffers.Get().(*[64 << 10]byte)
	defer copyBuffers.Put(buffer)
	// The wrappers rule out a copy inside the kernel, which could not be interrupted.
	_, err = io.CopyBuffer(struct{ io.Writer }{out}, struct{ io.Reader }{in}, buffer[:])
	return err
}

func sameRegularFile(in io.Reader, out io.Writer) (size int64, same bool) {
	inFile, _ := in.(*os.File)
	outFile, _ := out.(*os.File)
	outInfo, err := outFile.Stat()
	if err != nil || !outInfo.Mode().IsRegular() {
		return 0, false
	}
	inInfo, err := inFile.Stat()
	return outInfo.Size(), err == nil && os.SameFile(inInfo, outInfo)
}

// A caretWriter shows control characters as ^X, and bytes above 127 with M- in front.
type caretWriter struct{ out io.Writer }

func (w caretWriter) Write(data []byte) (int, error) {
	shown := make([]byte, 0, len(data))
	for _, c := range data {
		isTabOrNewline := c == '\t' || c == '\n'
		if c > 127 {
			shown = append(shown, "M-"...)
			c -= 128
		}
		if !isTabOrNewline && (c < ' ' || c == 127) {
			shown = append(shown, '^')
			c ^= 64
		}
		shown = append(shown, c)
	}
	_, err := w.out.Write(shown)
	return len(data), err
}
