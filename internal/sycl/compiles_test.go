package sycl

import "testing"

func TestCallsCompiler(t *testing.T) {
	m := &Machine{Values: Values{"dpcpp_compiler": "/opt/my tools/bin/clang"}}
	for _, c := range []struct {
		args []string
		want bool
	}{
		{[]string{"/opt/my tools/bin/clang", "a.cpp"}, true},
		{[]string{"not", "env", "A=1", "/opt/my tools/bin/clang"}, true},
		{[]string{"env", "CXX=/opt/my tools/bin/clang", "make"}, true},
		{[]string{"sh", "-c", "'/opt/my tools/bin/clang' a.cpp"}, true},
		{[]string{"%{build}", "-o", "%t.out"}, true},
		{[]string{"%{my-compiler}", "-fsycl", "%s"}, true},
		{[]string{"icpx", "-fsycl", "%s"}, true},
		{[]string{"/opt/my tools/bin/clang-offload-bundler", "a.o"}, false},
		{[]string{"grep", "-e", "-fsycl", "%t.log"}, false},
		{[]string{"%{run}", "%t.out"}, false},
		{[]string{"not", "env", "A=1", "icpx", "-fsycl"}, true},
		{[]string{"grep", "-e", "clang++", "-e", "-fsycl"}, false},
		{nil, false},
	} {
		if got := m.CallsCompiler(c.args); got != c.want {
			t.Errorf("%q: got %v", c.args, got)
		}
	}
}
