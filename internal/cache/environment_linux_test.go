package cache

import (
	"slices"
	"strings"
	"testing"
)

func TestRuntimeVariablesReachNeitherKeyNorCompiler(t *testing.T) {
	const line = "-fsycl m.cpp -o x"
	p := newProject(t, "m.cpp", "int main() {}\n")
	withheld := strings.Fields(`SYCL_UR_TRACE=2 UR_LOG_LOADER=level:debug ZE_AFFINITY_MASK=1
		ONEAPI_DEVICE_SELECTOR=opencl:cpu CUDA_VISIBLE_DEVICES=1 ROCR_VISIBLE_DEVICES=1
		HIP_VISIBLE_DEVICES=1 GPU_DEVICE_ORDINAL=1 SSH_AUTH_SOCK=none`)
	p.env = withheld
	p.expect("miss", line)
	for _, call := range p.calls {
		if slices.ContainsFunc(call.Env, func(variable string) bool { return slices.Contains(withheld, variable) }) {
			t.Errorf("the compiler saw %q", call.Env)
		}
	}
	for _, env := range [][]string{nil, {"ZE_AFFINITY_MASK=2"}} {
		p.env = env
		p.expect("hit", line)
	}
	p.env = []string{"SYCL_OTHER=1"}
	p.expect("miss", line)
}

func TestAheadOfTimeLinkKeepsRuntimeVariables(t *testing.T) {
	p := newProject(t, "m.cpp", "int main() {}\n")
	p.shell(cc + "-fsycl -fsycl-targets=spir64_x86_64 --offload-new-driver -c m.cpp -o aot.o")
	p.env = []string{"PATH=" + p.toolchain + "/bin:/usr/bin", "ZE_AFFINITY_MASK=1"}
	for _, line := range []string{"-fsycl --offload-new-driver aot.o", "-fsycl -fsycl-targets=spir64_x86_64 m.cpp"} {
		p.expect("not cached: compiles ahead of time", line)
		if last := p.calls[len(p.calls)-1]; !slices.Contains(last.Env, "ZE_AFFINITY_MASK=1") {
			t.Errorf("%s: ran with %q", line, last.Env)
		}
	}
}
