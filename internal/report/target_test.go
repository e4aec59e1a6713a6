//go:build unix

package report

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func writeTo(t *testing.T, path string) {
	t.Helper()
	check(t, CheckWritable(path))
	write(t, Files{Outputs: []Output{{XUnit, path}}}, fullRun())
}

func TestWriteThroughALink(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	check(t, os.Symlink("target", link))
	for range 2 { // dangling, then not
		writeTo(t, link)
		target := contents(t, filepath.Join(dir, "target"))
		if _, err := os.Readlink(link); err != nil || !strings.HasPrefix(target, "<?xml") {
			t.Errorf("the link was replaced, or its target not written: %v", err)
		}
	}
	loop := filepath.Join(dir, "loop")
	check(t, os.Symlink("loop", loop))
	wantError(t, CheckWritable(loop), "symbolic links")
}

func TestWriteIntoAFIFO(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	check(t, syscall.Mkfifo(fifo, 0o666))
	received := make(chan []byte)
	go func() {
		text, _ := os.ReadFile(fifo)
		received <- text
	}()
	writeTo(t, fifo)
	if text := string(<-received); !strings.HasSuffix(text, "</testsuites>\n") {
		t.Errorf("the reader got %q", text)
	}
}

func TestWriteToRedirectedStdoutKeepsTheConsoleText(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	defer func(saved *os.File) { os.Stdout = saved }(os.Stdout)
	os.Stdout = log
	_, err = log.WriteString("console\n")
	check(t, err)
	writeTo(t, log.Name())
	check(t, log.Close())
	if text := contents(t, log.Name()); !strings.HasPrefix(text, "console\n<?xml") {
		t.Errorf("the file holds %q", text)
	}
}
