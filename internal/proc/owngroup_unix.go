//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// InOwnGroup makes a command of exec.CommandContext start in a new process group, out of reach of the
// terminal's Ctrl-C. When its context ends, the whole group is killed.
func InOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
