package proc

import (
	"context"
	"io"
	"os"
)

// Output is what a program printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	Status         int
}

const captureLimit = 16 << 20

// Capture runs a command in a tree of its own, with stdin as its input, and keeps up to 16 MiB
// of each output stream. If ctx ends, the output so far is returned with its error.
func Capture(ctx context.Context, cmd Command, stdin string) (_ Output, err error) {
	defer func() { reportIfHostFault(ctx, err) }()
	if stdin != "" {
		reader, writer, err := os.Pipe()
		if err != nil {
			return Output{}, err
		}
		defer func() {
			_ = reader.Close()
			_ = writer.Close()
		}()
		go func() {
			_, _ = io.WriteString(writer, stdin) // the program need not read it
			_ = writer.Close()
		}()
		cmd.Stdin = reader
	}
	tree := NewTree()
	defer tree.Close()
	return Record(ctx, tree.Run, cmd, captureLimit)
}

// Record runs a command through exec and keeps the head and tail of each output stream, limit bytes in all.
func Record(ctx context.Context, exec Exec, cmd Command, limit int) (Output, error) {
	stdout := ClippedBuffer{Head: limit / 2, Tail: limit / 2}
	stderr := ClippedBuffer{Head: limit / 2, Tail: limit / 2}
	outDrain, err := Collect(&stdout)
	if err != nil {
		return Output{}, err
	}
	errDrain, err := Collect(&stderr)
	if err != nil {
		outDrain.Close()
		return Output{}, err
	}
	cmd.Stdout, cmd.Stderr = outDrain.File, errDrain.File
	status, err := exec(ctx, cmd)
	outDrain.Close()
	errDrain.Close()
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), Status: status}, err
}
