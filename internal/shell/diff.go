package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/base/textdiff"
	"github.com/e2elit/e2elit/internal/proc"
)

// A comparison is one call of diff.
type comparison struct {
	call    *call
	out     *bufio.Writer
	options textdiff.Options

	recursive, stripCR, ignoreAllSpace, ignoreSpaceChange bool
	ignored                                               *pyregex.Pattern

	differ bool
}

func diff(ctx context.Context, c *call) (int, error) {
	options, names, err := getopt(c.args, "wbuI:U:r", "strip-trailing-cr")
	if err != nil {
		return 0, usageErrorf("Unsupported: 'diff': %s", err)
	}
	d := comparison{call: c, out: bufio.NewWriter(c.stdout), options: textdiff.Options{Context: 3}}
	for _, o := range options {
		if err := d.set(o); err != nil {
			return 0, usageErrorf("Error: invalid '-%s' argument: %s", o.name, err)
		}
	}
	if err := d.checkOperands(names); err != nil {
		return 0, err
	}
	if d.recursive {
		err = d.directories(ctx, absolute(c.dir, names[0]), absolute(c.dir, names[1]))
	} else {
		err = d.files(ctx, d.operand(names[0]), d.operand(names[1]))
	}
	err = errors.Join(err, d.out.Flush())
	if _, aboutFile := errors.AsType[*fs.PathError](err); aboutFile && !isMachineFault(err) {
		return c.fail("Error: 'diff' command failed, %s\n", pythonError(err, failedPath(err)))
	}
	if d.differ {
		return 1, err
	}
	return 0, err
}

// checkOperands refuses operands of the wrong number or kind. A missing file is no usage error.
func (d *comparison) checkOperands(names []string) error {
	switch {
	case len(names) != 2:
		return usageError("Error: missing or extra operand")
	case d.recursive && slices.Contains(names, "-"):
		return usageError("Error: cannot recursively compare '-'")
	case names[0] == "-" && names[1] == "-":
		return usageError("Error: cannot compare '-' with itself")
	}
	for _, name := range names {
		info, err := os.Stat(filePath(d.call.dir, name))
		switch {
		case name == "-" || err != nil:
		case info.IsDir() && !d.recursive:
			return usageErrorf("Error: %s is a directory; to compare two directories, use -r", pythonQuote(name))
		case !info.IsDir() && d.recursive:
			return usageErrorf("Error: %s is not a directory, and -r compares only directories", pythonQuote(name))
		}
	}
	return nil
}

// leadingFlags, such as (?i), have to stay at the start of a pattern.
var leadingFlags = regexp.MustCompile(`^(\(\?[a-zA-Z]+\))*`)

func (d *comparison) set(o option) (err error) {
	switch o.name {
	case "r":
		d.recursive = true
	case "u":
		d.options.Unified = true
	case "U":
		lines, err := strconv.ParseUint(o.value, 10, 30)
		if err != nil {
			return errors.New(o.value)
		}
		d.options.Unified = true
		d.options.Context = int(lines)
	case "w":
		d.ignoreAllSpace = true
	case "b":
		d.ignoreSpaceChange = true
	case "strip-trailing-cr":
		d.stripCR = true
	case "I":
		flags := leadingFlags.FindString(o.value)
		d.ignored, err = pyregex.Compile(flags + `\A(?:` + o.value[len(flags):] + ")")
	}
	if d.ignoreAllSpace || d.ignoreSpaceChange || d.stripCR || d.ignored != nil {
		d.options.Rewrite = d.rewrite
	}
	return err
}

func (d *comparison) rewrite(line string) (string, error) {
	if d.ignored != nil {
		if ignored, err := d.ignored.Search(line); ignored || err != nil {
			return "", err
		}
	}
	switch {
	case d.ignoreAllSpace:
		return strings.Join(strings.FieldsFunc(line, isSpace), "") + "\n", nil
	case d.ignoreSpaceChange:
		return strings.Join(strings.FieldsFunc(line, isSpace), " ") + "\n", nil
	case d.stripCR:
		return strings.Replace(line, "\r\n", "\n", 1), nil
	}
	return line, nil
}

func (d *comparison) operand(name string) string {
	if name == "-" || name == "/dev/null" {
		return name
	}
	return absolute(d.call.dir, name)
}

func (d *comparison) files(ctx context.Context, left, right string) error {
	var inputs [2]textdiff.Input
	for i, name := range []string{left, right} {
		reader := d.call.stdin
		if name != "-" {
			file, release, err := d.call.open(ctx, name)
			if err != nil {
				return err
			}
			defer release()
			reader = file
		}
		inputs[i] = textdiff.Input{Name: name, Reader: reader}
	}
	differ, err := textdiff.Compare(ctx, d.out, inputs[0], inputs[1], d.options)
	d.differ = d.differ || differ
	return err
}

func (d *comparison) directories(ctx context.Context, left, right string) error {
	const inLeft, inRight = 1, 2
	sides := map[string]int{}
	for i, dir := range []string{left, right} {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			sides[entry.Name()] |= inLeft << i
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sides)) {
		switch sides[name] {
		case inLeft:
			d.report("Only in %s: %s\n", left, name)
		case inRight:
			d.report("Only in %s: %s\n", right, name)
		default:
			if err := d.entries(ctx, proc.Resolve(left, name), proc.Resolve(right, name)); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (d *comparison) entries(ctx context.Context, left, right string) error {
	switch leftKind, rightKind := kindOf(left), kindOf(right); {
	case leftKind == "directory" && rightKind == "directory":
		return d.directories(ctx, left, right)
	case leftKind == "directory" || rightKind == "directory":
		d.report("File %s is a %s while file %s is a %s\n", left, leftKind, right, rightKind)
		return nil
	}
	return d.files(ctx, left, right)
}

func kindOf(path string) string {
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return "directory"
	case err == nil && info.Size() == 0:
		return "regular empty file"
	}
	return "regular file"
}

func (d *comparison) report(format string, args ...any) {
	d.differ = true
	fmt.Fprintf(d.out, format, args...)
}
