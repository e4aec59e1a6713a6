package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/directives"
)

// ReadFile reads and checks an e2elit.toml. An unknown key is an error.
func ReadFile(path string) (*File, error) {
	data, err := files.ReadText(path)
	if err != nil {
		return nil, err
	}
	file := &File{Path: path}
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := strings.Join(unknown.Errors[0].Key(), ".")
		hint := diag.Hint(key, keyNames())
		if name := key[strings.LastIndex(key, ".")+1:]; slices.Contains(keyNames(), name) {
			hint = "; " + adviceToMove(name)
		}
		return nil, fmt.Errorf("%s:%d: unknown key %q%s", path, line, key, hint)
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return nil, fmt.Errorf("%s:%d: %s", path, line, explainDecoding(malformed, data))
	}
	if err == nil {
		err = file.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// adviceToMove is for a top-level key that was added at the end of the file, where TOML puts it into the last table.
func adviceToMove(key string) string {
	return fmt.Sprintf("to set the suite's %s, move it above the first [table]", key)
}

// Warnings describes the parameters that are probably misplaced keys. A parameter may have any name, so they are valid.
func (f *File) Warnings() (warnings []string) {
	for _, key := range keyNames() {
		if _, isParam := f.Params[key]; isParam {
			warnings = append(warnings, fmt.Sprintf("%s: %s is in [params], so it is only a parameter; %s",
				f.Path, key, adviceToMove(key)))
		}
	}
	return warnings
}

// explainDecoding describes a wrong type in TOML's terms, where the library would name a Go type.
func explainDecoding(err *toml.DecodeError, data []byte) string {
	// The library's type error is not exported. If the text decodes into an untyped map, a type is at fault.
	isWrongType := toml.Unmarshal(data, &map[string]any{}) == nil
	name := strings.Join(err.Key(), ".")
	for _, key := range Keys() {
		if key.Name == name && isWrongType {
			return fmt.Sprintf("%s must be a %s", name, key.Type)
		}
	}
	return strings.TrimPrefix(err.Error(), "toml: ")
}

var directiveKinds = []string{"requires", "ignore", "lin", "win", "cpu"}

func (f *File) check() error {
	if f.Profile != "" && f.Profile != SYCLProfile && f.Profile != ShTestProfile {
		return fmt.Errorf("profile is %q; it must be %q or %q", f.Profile, SYCLProfile, ShTestProfile)
	}
	if _, empty := f.Substitutions[""]; empty {
		return errors.New("substitutions: a key is empty")
	}
	for name, size := range f.Groups {
		if size < 1 {
			return fmt.Errorf("groups.%s is %d; at least one test must be able to run", name, size)
		}
	}
	for i, rule := range f.Rules {
		if err := f.checkRule(rule); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return errors.Join(checkGlobs(f.Exclude), checkTimeout(f.Timeout), f.checkParams(), f.SYCL.check())
}

func (f *File) checkRule(rule Rule) error {
	if len(rule.Paths) == 0 {
		return errors.New(`it has no paths; write paths = ["**"] for all tests`)
	}
	if _, known := f.Groups[rule.Group]; !known && rule.Group != "" {
		hint := diag.Hint(rule.Group, slices.Collect(maps.Keys(f.Groups)))
		return fmt.Errorf("group %q is not in [groups]%s", rule.Group, hint)
	}
	lists := map[string][]string{
		directives.Requires:    rule.Requires,
		directives.Unsupported: rule.Unsupported,
		directives.XFail:       rule.XFail,
	}
	for keyword, list := range lists {
		for _, text := range list {
			if _, err := directives.NewCondition(keyword, text, "", 0); err != nil {
				return errors.Unwrap(err)
			}
		}
	}
	return errors.Join(checkGlobs(rule.Paths), checkTimeout(rule.Timeout))
}

func checkGlobs(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a valid glob; check its brackets and braces", glob)
		}
	}
	return nil
}

func checkTimeout(seconds *int) error {
	if seconds != nil && *seconds < 0 {
		return fmt.Errorf("timeout is %d; write 0 for no limit", *seconds)
	}
	return nil
}

func (f *File) checkParams() error {
	for name, value := range f.Params {
		switch value.(type) {
		case string, bool, int64:
		default:
			return fmt.Errorf("params.%s must be a string, a whole number or a boolean", name)
		}
	}
	return nil
}

// DefaultParams returns [params] as they would be written on the command line.
func (f *File) DefaultParams() map[string]string {
	params := make(map[string]string, len(f.Params))
	for name, value := range f.Params {
		switch value {
		case true:
			params[name] = "True"
		case false:
			params[name] = "False"
		default:
			params[name] = fmt.Sprint(value)
		}
	}
	return params
}

func (s *SYCL) check() error {
	for name, kind := range s.Directives {
		if name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") != "" {
			return fmt.Errorf("sycl.directives: write the name %q in capitals, without its colon", name)
		}
		if !slices.Contains(directiveKinds, kind) {
			return fmt.Errorf("sycl.directives.%s is %q; it must be one of %s",
				name, kind, strings.Join(directiveKinds, ", "))
		}
	}
	for i, probe := range s.Probes {
		if probe.Feature == "" || probe.Arguments == "" {
			return fmt.Errorf("probe %d needs a feature and arguments", i+1)
		}
	}
	return nil
}
