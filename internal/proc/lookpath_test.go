package proc

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLookPath(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"first/tool/inside", "second/tool", "local"} {
		if err := os.MkdirAll(filepath.Dir(in(name)), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(in(name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	pathList := in("first") + string(filepath.ListSeparator) + "second"
	for name, want := range map[string]string{
		"tool": in("second/tool"), "./local": in("local"), in("local"): in("local"),
		"local": "", "second/tool": "", in("first"): "",
	} {
		if got, ok := LookPath(name, pathList, dir); ok != (want != "") || ok && filepath.Clean(got) != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
