package proc

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object. Its processes die when its handle closes, so also when e2elit is killed.
type group struct {
	job     windows.Handle
	command windows.Handle
}

// A process is a living member of a group.
type process struct {
	pid      int
	group    *group
	detached bool // never known here
}

func startGroup(cmd Command) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, HostFault(err)
	}
	g := &group{job: job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	// Without the second flag a crash opens a dialog and waits for a click.
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
		windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	var pin runtime.Pinner // the call takes the address as a number
	pin.Pin(&limits)
	defer pin.Unpin()
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		g.command, err = createProcess(cmd, job)
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	return g, nil
}

func (g *group) wait() (status int, leftRunning bool, err error) {
	var code uint32
	_, err = windows.WaitForSingleObject(g.command, windows.INFINITE)
	if err == nil {
		err = windows.GetExitCodeProcess(g.command, &code)
	}
	return int(code), len(g.members()) > 0, err
}

func (g *group) waitEmpty() {
	for len(g.members()) > 0 {
		time.Sleep(20 * time.Millisecond)
	}
}

func (g *group) release() {
	_ = windows.CloseHandle(g.command)
	_ = windows.CloseHandle(g.job)
}

func (g *group) members() []process {
	var list struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		assigned, listed uint32
		pids             [512]uintptr
	}
	var pin runtime.Pinner
	pin.Pin(&list)
	defer pin.Unpin()
	// A list that is too short is still filled, and killing one member kills them all.
	_ = windows.QueryInformationJobObject(g.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	var members []process
	for _, pid := range list.pids[:list.listed] {
		p := process{pid: int(pid), group: g}
		if p.alive() {
			members = append(members, p)
		}
	}
	return members
}

func membersOf(groups []*group) []process {
	var members []process
	for _, g := range groups {
		members = append(members, g.members()...)
	}
	return members
}

// alive is needed because a job lists a process for a moment after its end.
func (p process) alive() bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(p.pid))
	if err != nil {
		return os.IsPermission(err)
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	event, _ := windows.WaitForSingleObject(handle, 0)
	return event != windows.WAIT_OBJECT_0
}

func (p process) kill() { _ = windows.TerminateJobObject(p.group.job, 1) }

// longLivedHelpers outlive by design the programs that they serve: the console's host, and the
// debug-information server and the telemetry of Microsoft's compiler and linker.
var longLivedHelpers = []string{"conhost.exe", "mspdbsrv.exe", "vctip.exe"}

// isKnownHelper reports whether a process outlives its command by design. It is killed, but not reported as a leak.
func (p process) isKnownHelper() bool {
	return slices.Contains(longLivedHelpers, strings.ToLower(filepath.Base(p.program())))
}

func commandLines(processes []process) (lines []string) {
	for _, p := range processes {
		lines = append(lines, p.program())
	}
	return lines
}

func (p process) program() string {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(p.pid))
	if err != nil {
		return "unknown"
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	name := make([]uint16, windows.MAX_LONG_PATH)
	size := uint32(len(name))
	if err := windows.QueryFullProcessImageName(handle, 0, &name[0], &size); err != nil {
		return "unknown"
	}
	return windows.UTF16ToString(name[:size])
}

// Shutdown ends the helper processes that are idle. Windows needs none.
func Shutdown() {}
