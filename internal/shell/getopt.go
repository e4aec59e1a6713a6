package shell

import (
	"fmt"
	"strings"
)

// An option is a flag of a builtin: a letter or a long name, and its value if it takes one.
type option struct{ name, value string }

// getopt separates options from operands, which may come in any order. In letters a colon follows
// those that take a value. No builtin has more than one long option, which may be abbreviated.
func getopt(args []string, letters, long string) (options []option, operands []string, err error) {
	for len(args) > 0 && err == nil {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			return options, append(operands, args...), nil
		case strings.HasPrefix(arg, "--"):
			options = append(options, option{name: long})
			err = checkLongOption(arg[2:], long)
		case len(arg) > 1 && arg[0] == '-':
			var group []option
			group, args, err = shortOptions(arg[1:], args, letters)
			options = append(options, group...)
		default:
			operands = append(operands, arg)
		}
	}
	return options, operands, err
}

func checkLongOption(given, long string) error {
	name, _, hasValue := strings.Cut(given, "=")
	if !strings.HasPrefix(long, name) {
		return fmt.Errorf("option --%s not recognized", name)
	}
	if hasValue {
		return fmt.Errorf("option --%s must not have an argument", long)
	}
	return nil
}

func shortOptions(group string, args []string, letters string) (options []option, rest []string, err error) {
	for i, letter := range group {
		name := string(letter)
		switch {
		case letter == ':' || !strings.Contains(letters, name):
			return nil, nil, fmt.Errorf("option -%s not recognized", name)
		case !strings.Contains(letters, name+":"):
			options = append(options, option{name: name})
		case i+1 < len(group):
			return append(options, option{name, group[i+1:]}), args, nil
		case len(args) == 0:
			return nil, nil, fmt.Errorf("option -%s requires argument", name)
		default:
			return append(options, option{name, args[0]}), args[1:], nil
		}
	}
	return options, args, nil
}
