//go:build unix

package slurm

import "syscall"

// ownProcessGroup keeps Ctrl-C from a Slurm command. An interrupted sbatch could leave a job whose ID nobody knows.
var ownProcessGroup = &syscall.SysProcAttr{Setpgid: true}
