package shell

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/e2elit/e2elit/internal/proc"
)

func (s *Shell) runProgram(ctx context.Context, st *stage) (status int, err error) {
	cmd := proc.Command{Path: st.path, Args: st.args, Dir: s.dir, Env: st.env, Umask: s.umask, Limits: s.limits}
	st.started = cmd
	files, err := st.programFiles()
	if err != nil {
		return 0, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = files[stdin], files[stdout], files[stderr]
	if onWindows {
		remove, err := replaceNullDevice(cmd.Args)
		defer remove()
		if err != nil {
			return 0, proc.HostFault(err)
		}
	} else if st.expectsCrash() {
		// Dumping the core of a program with a device mapped takes long and fills disks.
		cmd.Limits = append(slices.Clip(cmd.Limits), proc.Limit{Resource: proc.CoreSize})
	}
	status, st.note, err = s.options.exec(ctx, cmd)
	st.programStatus = status
	if err == nil || ctx.Err() != nil || isMachineFault(err) {
		return status, err
	}
	failed := st.path
	if _, statErr := os.Stat(s.dir); statErr != nil {
		failed = s.dir
	}
	return 0, hardErrorf("Could not create process (%s) due to %s", st.path, pythonError(err, failed))
}

// programFiles returns a program's three descriptors, making pipes for those that go to the trace.
func (st *stage) programFiles() (files [3]*os.File, err error) {
	standard := [3]*os.File{stdin: st.input, stdout: st.output}
	for i, stream := range st.streams {
		if stream.file != nil {
			files[i] = stream.file.file
			continue
		}
		if i != stdin && standard[stream.standard] == nil {
			drain, err := proc.Collect(st.log(stream.standard))
			if err != nil {
				return files, err
			}
			st.drains = append(st.drains, drain)
			standard[stream.standard] = drain.File
		}
		files[i] = standard[stream.standard]
	}
	return files, nil
}

// replaceNullDevice puts an empty file in place of /dev/null, because many Windows tools cannot handle NUL.
func replaceNullDevice(args []string) (remove func(), err error) {
	var made []string
	remove = func() {
		for _, path := range made {
			_ = os.Remove(path)
		}
	}
	for i, arg := range args {
		if !strings.Contains(arg, "/dev/null") {
			continue
		}
		file, err := os.CreateTemp("", "e2elit-null-")
		if err != nil {
			return remove, err
		}
		_ = file.Close()
		made = append(made, file.Name())
		args[i] = strings.ReplaceAll(arg, "/dev/null", file.Name())
	}
	return remove, nil
}

// Windows' ERROR_HANDLE_DISK_FULL and ERROR_DISK_FULL.
const (
	windowsHandleDiskFull = syscall.Errno(39)
	windowsDiskFull       = syscall.Errno(112)
)

// isMachineFault reports whether an error comes from a full disk or other trouble of the
// machine, which must not count as a failure of the command.
func isMachineFault(err error) bool {
	if proc.IsHostFault(err) {
		return true
	}
	if onWindows {
		return errors.Is(err, windowsDiskFull) || errors.Is(err, windowsHandleDiskFull)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// failedPath returns the path that an error is about.
func failedPath(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Path
	}
	return ""
}
