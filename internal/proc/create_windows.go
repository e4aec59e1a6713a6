package proc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/e2elit/e2elit/internal/base/words"
)

// attributeJobList is PROC_THREAD_ATTRIBUTE_JOB_LIST: the process is in the job from its start.
const attributeJobList = 0x0002000D

func createProcess(cmd Command, job windows.Handle) (windows.Handle, error) {
	if cmd.Umask != nil || len(cmd.Limits) > 0 {
		return 0, errors.New("there is no umask or ulimit on Windows")
	}
	program, line, err := commandLine(cmd)
	if err != nil {
		return 0, err
	}
	handles, err := inheritableHandles(cmd.Stdin, cmd.Stdout, cmd.Stderr)
	defer func() {
		for _, handle := range handles {
			_ = windows.CloseHandle(handle)
		}
	}()
	if err != nil {
		return 0, err
	}
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return 0, err
	}
	defer attributes.Delete()
	const size = unsafe.Sizeof(job)
	if err := errors.Join(
		attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&handles[0]), 3*size),
		attributes.Update(attributeJobList, unsafe.Pointer(&job), size),
	); err != nil {
		return 0, err
	}
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	startup.Flags = windows.STARTF_USESTDHANDLES
	startup.StdInput, startup.StdOutput, startup.StdErr = handles[0], handles[1], handles[2]

	// A new process group does not get the console's Ctrl-C.
	const flags = windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_UNICODE_ENVIRONMENT |
		windows.EXTENDED_STARTUPINFO_PRESENT
	var created windows.ProcessInformation
	err = windows.CreateProcess(toUTF16(program), toUTF16(line), nil, nil, true, flags,
		toUTF16(environmentBlock(cmd.Env, job)), toUTF16(cmp.Or(cmd.Dir, ".")), &startup.StartupInfo, &created)
	if err != nil {
		return 0, err
	}
	_ = windows.CloseHandle(created.Thread)
	return created.Process, nil
}

// commandLine has cmd.exe run a batch file, as the documentation of CreateProcess asks.
func commandLine(cmd Command) (program, line string, err error) {
	if extension := strings.ToLower(filepath.Ext(cmd.Path)); extension != ".bat" && extension != ".cmd" {
		return cmd.Path, words.JoinWindows(cmd.Args), nil
	}
	line = words.JoinCmd(append([]string{filepath.Clean(cmd.Path)}, cmd.Args[1:]...))
	if strings.ContainsAny(line, "\r\n") {
		return "", "", errors.New("an argument of a batch file cannot contain a line break")
	}
	system, err := windows.GetSystemDirectory()
	return filepath.Join(system, "cmd.exe"), `cmd.exe /d /s /c "` + line + `"`, err
}

// inheritableHandles returns copies that the caller must close, also after an error.
func inheritableHandles(files ...*os.File) ([]windows.Handle, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = null.Close() }()
	var handles []windows.Handle
	self := windows.CurrentProcess()
	for _, file := range files {
		var handle windows.Handle
		original := windows.Handle(cmp.Or(file, null).Fd())
		err := windows.DuplicateHandle(self, original, self, &handle, 0, true, windows.DUPLICATE_SAME_ACCESS)
		if err != nil {
			return handles, err
		}
		handles = append(handles, handle)
	}
	return handles, nil
}

// environmentBlock has each name once, sorted without regard to case, as CreateProcess requires.
func environmentBlock(env []string, job windows.Handle) string {
	// Microsoft's compiler and linker share one mspdbsrv.exe for each value of this variable. If jobs
	// shared it, the end of the test that happened to start it would break the links of the others.
	endpoint := fmt.Sprintf("_MSPDBSRV_ENDPOINT_=e2elit-%d-%d", os.Getpid(), job)
	byName := map[string]string{}
	for _, entry := range append([]string{endpoint}, env...) {
		if entry != "" {
			rest, _, _ := strings.Cut(entry[1:], "=") // a drive's own directory is named like "=C:"
			byName[strings.ToUpper(entry[:1]+rest)] = entry
		}
	}
	var block strings.Builder
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		block.WriteString(byName[name] + "\x00")
	}
	return block.String()
}

func toUTF16(text string) *uint16 {
	return &utf16.Encode([]rune(text + "\x00"))[0]
}
