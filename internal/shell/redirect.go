package shell

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/e2elit/e2elit/internal/proc"
)

// A stream says what one of a command's three descriptors is connected to.
type stream struct {
	file     *target // nil if it is connected to a standard stream
	standard int     // that stream: stdin, stdout or stderr, as they are without any redirection
}

const (
	stdin = iota
	stdout
	stderr
)

// A target is a file named in a redirection. Two streams may share one.
type target struct {
	name Word
	flag int
	path string
	file *os.File
}

const (
	overwrite = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	appending = os.O_WRONLY | os.O_CREATE | os.O_APPEND
)

var fileRedirects = map[string]struct {
	streams []int
	flag    int
}{
	"<":   {[]int{stdin}, os.O_RDONLY},
	">":   {[]int{stdout}, overwrite},
	">>":  {[]int{stdout}, appending},
	"2>":  {[]int{stderr}, overwrite},
	"2>>": {[]int{stderr}, appending},
	">&":  {[]int{stdout, stderr}, overwrite},
	"&>":  {[]int{stdout, stderr}, overwrite},
}

// streamNames maps the names of standard streams, which would be e2elit's own if they were opened as files.
var streamNames = map[string]int{
	"/dev/stdin": stdin, "/dev/stdout": stdout, "/dev/stderr": stderr,
	"/dev/fd/0": stdin, "/dev/fd/1": stdout, "/dev/fd/2": stderr,
}

// planStreams applies redirections from left to right, without opening anything.
func planStreams(redirects []Redirect) ([3]stream, error) {
	streams := [3]stream{{standard: stdin}, {standard: stdout}, {standard: stderr}}
	for _, r := range redirects {
		operator := r.Descriptor + r.Operator
		name := r.Target.Text
		if (operator == ">&" || operator == "2>&") && (name == "1" || name == "2") {
			operator = strings.TrimSuffix(operator, "&")
			name = "/dev/fd/" + name
		}
		kind, ok := fileRedirects[operator]
		if !ok {
			return streams, unsupportedRedirect(r)
		}
		to := stream{file: &target{name: r.Target, flag: kind.flag}}
		if other, ok := streamNames[name]; ok {
			if (other == stdin) != (operator == "<") {
				return streams, unsupportedRedirect(r)
			}
			to = streams[other]
		}
		for _, i := range kind.streams {
			streams[i] = to
		}
	}
	return streams, nil
}

func unsupportedRedirect(r Redirect) error {
	return usageErrorf("Unsupported redirect: ((%s,%s), %s)", pythonQuote(r.Operator),
		strings.TrimRight(" "+r.Descriptor, " "), pythonQuote(r.Target.Text))
}

// openStreams opens the files that a command's redirections end up naming.
func (s *Shell) openStreams(ctx context.Context, st *stage) (err error) {
	if st.streams, err = planStreams(st.command.Redirects); err != nil {
		return err
	}
	for _, stream := range st.streams {
		t := stream.file
		if t == nil || t.file != nil {
			continue
		}
		names, err := expand(ctx, s.dir, []Word{t.name})
		if err != nil {
			return err
		}
		if len(names) > 1 {
			return usageError("Unsupported: glob in redirect expanded to multiple files")
		}
		t.path = filePath(s.dir, names[0])
		if t.file, err = openFile(ctx, t.path, t.openFlag()); err != nil {
			return fmt.Errorf("cannot redirect: %w", err)
		}
		if t.flag == os.O_RDONLY && isDir(t.path) { // it opens, and only the command's read would fail
			return fmt.Errorf("cannot redirect: %s is a directory", t.path)
		}
		if t.flag == appending {
			_, _ = t.file.Seek(0, io.SeekEnd) // for Windows, and programs that ask where they are; a pipe refuses
		}
	}
	return nil
}

func (t *target) openFlag() int {
	switch {
	case !onWindows:
		return t.flag
	case t.path == "NUL" || t.path == "CON":
		return t.flag & os.O_WRONLY // a device can be neither created nor truncated
	}
	return t.flag &^ os.O_APPEND // O_APPEND drops the write access that Cygwin and MSYS programs need
}

func (st *stage) closeStreams() {
	for _, stream := range st.streams {
		if stream.file != nil {
			_ = stream.file.file.Close()
		}
	}
}

// uses reports whether the command writes to what a standard descriptor was connected to.
func (st *stage) uses(standard int) bool {
	unredirected := stream{standard: standard}
	return st.streams[stdout] == unredirected || st.streams[stderr] == unredirected
}

var windowsDevices = map[string]string{"/dev/null": "NUL", "NUL": "NUL", "nul": "NUL", "/dev/tty": "CON"}

func filePath(dir, name string) string {
	if device, ok := windowsDevices[name]; ok && onWindows {
		return device
	}
	return proc.Resolve(dir, name)
}

// openFile is os.OpenFile, except that ctx can end the wait for the other side of a named pipe.
func openFile(ctx context.Context, path string, flag int) (*os.File, error) {
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return os.OpenFile(path, flag, 0o666)
	}
	type opened struct {
		file *os.File
		err  error
	}
	result := make(chan opened)
	go func() {
		file, err := os.OpenFile(path, flag, 0o666)
		select {
		case result <- opened{file, err}:
		case <-ctx.Done():
			_ = file.Close()
		}
	}()
	select {
	case r := <-result:
		return r.file, r.err
	case <-ctx.Done():
		if both, err := os.OpenFile(path, os.O_RDWR, 0); err == nil { // lets the open above return
			_ = both.Close()
		}
		return nil, ctx.Err()
	}
}

// closeWhenDone closes a file when ctx ends, which interrupts reads and writes, or when release is called.
func closeWhenDone(ctx context.Context, file *os.File) (release func()) {
	stop := context.AfterFunc(ctx, func() { _ = file.Close() })
	return func() {
		stop()
		_ = file.Close()
	}
}
