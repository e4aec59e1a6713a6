package shell

import (
	"errors"
	"fmt"
	"strings"
)

// A usageError is a hard error for a command that the shell does not accept as it is written: a builtin with
// wrong operands or an unsupported option, or an unsupported redirection. Such a command has checked nothing.
type usageError string

func (e usageError) Error() string { return string(e) }

func (e usageError) Unwrap() error { return hardError(e) }

func usageErrorf(format string, args ...any) error {
	return usageError(fmt.Sprintf(format, args...))
}

func isUsageError(err error) bool {
	_, found := errors.AsType[usageError](err)
	return found
}

// HadUsageError reports whether a line failed because a builtin or a redirection was used wrongly.
func (s *Shell) HadUsageError() bool { return s.hadUsageError }

// refuseOption returns a usage error if arg, which the builtin does not know, looks like an option.
func refuseOption(builtin, arg string) error {
	if !strings.HasPrefix(arg, "-") {
		return nil
	}
	return usageErrorf("Unsupported: '%s':  option %s not recognized", builtin, arg)
}
