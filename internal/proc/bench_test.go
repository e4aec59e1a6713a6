//go:build unix

package proc

import (
	"os/exec"
	"testing"
)

// BenchmarkBareExec is the baseline for BenchmarkTree.
func BenchmarkBareExec(b *testing.B) {
	path, _ := LookPath("true", "", "")
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			cmd := exec.Command(path)
			cmd.Env = []string{}
			if err := cmd.Run(); err != nil {
				b.Error(err)
			}
		}
	})
}

func BenchmarkTree(b *testing.B) {
	path, _ := LookPath("true", "", "")
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			tree := NewTree()
			status, err := tree.Run(b.Context(), Command{Path: path, Args: []string{"true"}, Dir: "/"})
			if status != 0 || err != nil {
				b.Error(status, err)
			}
			tree.Close()
		}
	})
}
