package proc

import (
	"os/exec"
	"syscall"
)

// InOwnGroup makes a command start in a new process group, out of reach of the console's Ctrl-C.
func InOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
