package pyconfig

import (
	"os/exec"
	"syscall"
)

// ownProcessGroup keeps the console's Ctrl-C from Python, which would print a traceback.
func ownProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
