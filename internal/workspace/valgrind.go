package workspace

import (
	"fmt"
	"os/exec"
)

// Valgrind holds lit's --vg options. As in lit, they wrap only the external shell and GoogleTest programs.
type Valgrind struct {
	Enabled, CheckLeaks bool
	Args                []string
}

func (v Valgrind) features() []string {
	switch {
	case !v.Enabled:
		return nil
	case v.CheckLeaks:
		return []string{"valgrind", "vg_leak"}
	}
	return []string{"valgrind"}
}

// command returns what goes in front of a program, or nil without --vg.
func (v Valgrind) command() []string {
	if !v.Enabled {
		return nil
	}
	leakCheck := "--leak-check=no"
	if v.CheckLeaks {
		leakCheck = "--leak-check=full"
	}
	command := []string{
		"valgrind", "-q", "--run-libc-freeres=no", "--tool=memcheck", "--trace-children=yes", "--error-exitcode=123",
		leakCheck,
	}
	return append(command, v.Args...)
}

// wrap returns the command that runs a program as the options ask.
func (v Valgrind) wrap(program string) (command []string, err error) {
	command = append(v.command(), program)
	if !v.Enabled {
		return command, nil
	}
	if command[0], err = exec.LookPath(command[0]); err != nil {
		return nil, fmt.Errorf("--vg: %w", err)
	}
	return command, nil
}
