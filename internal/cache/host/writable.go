package host

import "os"

// CheckWritable returns an error unless something new can be made in dir.
func CheckWritable(dir string) error {
	trial, err := os.MkdirTemp(dir, "writable-")
	if err != nil {
		return err
	}
	return os.Remove(trial)
}
