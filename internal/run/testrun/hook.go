package testrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/proc"
)

// A hook is a user's command that acts on one device.
type hook struct {
	command proc.Command
	timeout time.Duration
}

// newHook returns nil for no command.
func newHook(option string, args []string, timeout time.Duration) (*hook, error) {
	if len(args) == 0 {
		return nil, nil
	}
	program, err := exec.LookPath(args[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	dir, err := os.Getwd()
	return &hook{proc.Command{Path: proc.Resolve(dir, program), Args: args, Dir: dir}, timeout}, err
}

// run gives the command our own environment, and the device's names.
func (h *hook) run(ctx context.Context, device physicalDevice) error {
	ctx, cancel := activetime.WithTimeout(ctx, h.timeout)
	defer cancel()
	command := h.command
	command.Env = environ.With(os.Environ(),
		"E2ELIT_DEVICE="+device.selector,
		"E2ELIT_DEVICE_NAME="+device.listed.Name,
		fmt.Sprintf("E2ELIT_DEVICE_NUMBER=%s:%d", device.listed.Backend, device.listed.Index),
		"E2ELIT_DEVICE_UUID="+device.listed.UUID)
	out, err := proc.Capture(ctx, command, "")
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not end within %v", command.Args[0], h.timeout)
	case err == nil && out.Status != 0:
		output := strings.TrimSpace(out.Stderr + out.Stdout)
		return fmt.Errorf("%s ended with status %d: %.500s", command.Args[0], out.Status, output)
	}
	return err
}
