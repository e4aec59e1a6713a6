package cache

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

const (
	forNVIDIA    = "-fsycl -fsycl-targets=nvptx64-nvidia-cuda "
	forAMD       = "-fsycl -fsycl-targets=amd_gpu_gfx1030 "
	amdArch      = "-Xsycl-target-backend=amdgcn-amd-amdhsa --offload-arch=gfx1030 "
	forGPUs      = "-fsycl -fsycl-targets=nvptx64-nvidia-cuda,amdgcn-amd-amdhsa " + amdArch
	forAllThree  = "-fsycl -fsycl-targets=spir64,nvptx64-nvidia-cuda,amdgcn-amd-amdhsa " + amdArch
	withSDKs     = "--cuda-path=cuda --rocm-path=rocm "
	newDriver    = "--offload-new-driver "
	emptyProgram = "int main() {}\n"

	libspirv = "remangled-l64-signed_char.libspirv-"
)

// linkSDKs makes the folders cuda and rocm out of links to the real SDKs' files.
func (p *project) linkSDKs() {
	p.t.Helper()
	p.shell("G='" + testenv.GPUSDKs(p.t) + `'
		mkdir -p cuda/bin cuda/nvvm rocm/amdgcn
		ln -s "$G"/bin/ptxas "$G"/bin/fatbinary cuda/bin
		cp -Rs "$G"/include/ cuda/include
		cp -Rs "$G"/nvvm/libdevice cuda/nvvm
		cp -Rs "$G"/amdgcn/bitcode rocm/amdgcn`)
}

// isHit looks a command up. Unlike compile, it does not let the compiler run after a miss.
func (p *project) isHit(line string) bool {
	p.t.Helper()
	p.exec = func(context.Context, proc.Command) (int, error) { return 1, nil }
	defer func() { p.exec = execute }()
	return p.compile(line).note == "hit"
}

// expectInputs checks, for a command that is in the cache, that each file is an input by itself.
// One that exists gets other contents, and one that does not is created. Each change is then undone.
func (p *project) expectInputs(line string, files ...string) {
	p.t.Helper()
	for _, name := range files {
		undo := p.replaceOrCreate(name)
		if p.isHit(line) {
			p.t.Errorf("%s: still a hit after a change of %s", line, name)
		}
		undo()
		p.expect("hit", line)
	}
}

// replaceOrCreate never writes through a link to a file.
func (p *project) replaceOrCreate(name string) (undo func()) {
	p.t.Helper()
	path := p.path(name)
	if info, err := os.Stat(path); err == nil {
		saved := filepath.Join(p.t.TempDir(), "saved")
		p.must(os.Rename(path, saved))
		p.must(os.WriteFile(path, []byte("changed"), info.Mode()))
		return func() { p.must(os.Rename(saved, path)) }
	}
	firstNew, _, _ := walk(path)
	if !strings.HasPrefix(firstNew, filepath.Dir(p.dir)) {
		p.t.Fatalf("%s leads out of the project, to %s", name, firstNew)
	}
	p.write(name, "new")
	p.must(os.Chmod(path, 0o777))
	return func() { p.must(os.RemoveAll(firstNew)) }
}

// ownLibspirv turns the own toolchain's links to folders into folders of links, so that their files can be replaced.
func (p *project) ownLibspirv() {
	p.shell(`rm sdk/lib/clc sdk/lib/clang; cp -Rs "$T"/lib/clc "$T"/lib/clang sdk/lib`)
}

func TestKernelForThreeTargets(t *testing.T) {
	const line = "-Werror " + forAllThree + withSDKs + "m.cpp -o x"
	p := newProject(t, "m.cpp", kernel)
	p.linkSDKs()
	p.expect("miss", line)
	built := p.read("x")
	p.must(os.Remove(p.path("x")))
	p.expect("hit", line)
	if p.read("x") != built {
		t.Error("the restored program differs")
	}
	for _, target := range []string{"spir64", ".target sm_", "amdgcn-amd-amdhsa--gfx1030"} {
		if !strings.Contains(built, target) {
			t.Errorf("the program lacks %q", target)
		}
	}
	p.expectExit(0)
}

func TestOptionsOfGPUTestsAreCachedAndVerified(t *testing.T) {
	p := newProject(t, "m.cpp", emptyProgram, "interop.cpp", "#include <cuda.h>\n"+emptyProgram, "f.c", f1)
	p.linkSDKs()
	p.shell(`mkdir cuda/lib64; gcc -shared f.c -o cuda/lib64/libcuda.so`)
	p.options.Verify = true
	for _, tc := range []struct{ driver, line string }{
		{"icpx", forGPUs + "-fsycl-embed-ir m.cpp -o x"},
		{"compiler/clang++", forGPUs + newDriver + "m.cpp -o x"},
		{"compiler/clang++", "-fsycl -fsycl-targets=nvidia_gpu_sm_80,amd_gpu_gfx90a -c m.cpp"},
		{"icpx", "-fsycl --offload-arch=sm_80,gfx90a " + newDriver + "-c m.cpp"},
		{"icpx", forNVIDIA + "-Xsycl-target-backend --cuda-gpu-arch=sm_70 -Xcuda-ptxas --maxrregcount=32 " +
			"-Lcuda/lib64 -lcuda -Icuda/include interop.cpp -o x"},
		{"icpx", forAMD + "-nogpulib -fno-sycl-libspirv -c m.cpp"},
	} {
		p.compiler = p.toolchain + "/bin/" + tc.driver
		p.expect("miss", withSDKs+tc.line)
		p.expect("hit, verified", withSDKs+tc.line)
	}
}

func TestEachInputOfAGPUBuild(t *testing.T) {
	p := newProject(t, "m.cpp", emptyProgram)
	p.linkSDKs()
	p.useOwnToolchain()
	p.ownLibspirv()
	resources := strings.TrimSpace(p.shell("echo sdk/lib/clang/*"))
	ofCompile := []string{
		"cuda/include/cuda.h", "cuda/version.txt", "cuda/nvvm/libdevice/libdevice.10.bc",
		"rocm/amdgcn/bitcode/ocml.bc", "rocm/amdgcn/bitcode/oclc_isa_version_1030.bc",
		"rocm/amdgcn/bitcode/ocml.amdgcn.bc", "rocm/bin/.hipVersion", "rocm/share/hip/version",
		resources + "/lib/amdgcn/bitcode/ocml.bc",
		"sdk/lib/clc/" + libspirv + "nvptx64-nvidia-cuda.bc", "sdk/lib/clc/" + libspirv + "amdgcn-amd-amdhsa.bc",
		"sdk/bin/lib/clc/" + libspirv + "amdgcn-amd-amdhsa.bc",
		"sdk/bin/share/clc/" + libspirv + "nvptx64-nvidia-cuda.bc",
		"sdk/bin/include/nvptx64-nvidia-cuda/new.h",
	}
	ofLink := []string{
		"cuda/bin/ptxas", "cuda/bin/fatbinary", "cuda/bin/x86_64-unknown-linux-gnu-ptxas",
		"sdk/bin/compiler/clang-offload-bundler", "sdk/lib/devicelib-nvptx64-nvidia-cuda.bc",
		"cuda/nvvm/libdevice/libdevice.10.bc", "rocm/amdgcn/bitcode/ockl.bc",
	}
	check := func(line string, files ...string) {
		p.expect("miss", withSDKs+line)
		p.expectInputs(withSDKs+line, files...)
	}
	check(forGPUs+"-c m.cpp", ofCompile...)
	check(forGPUs+"m.o -o x", append(ofLink, "sdk/bin/compiler/lld", "sdk/lib/devicelib-amdgcn-amd-amdhsa.bc",
		"sdk/lib/clc/"+libspirv+"nvptx64-nvidia-cuda.bc")...)

	// Only the object tells the linker wrapper, and the cache, which targets this link has.
	p.expect("miss", withSDKs+forGPUs+newDriver+"-c m.cpp -o new.o")
	p.env = []string{"ROCM_PATH=rocm"}
	check("-fsycl "+newDriver+"new.o -o x", append(ofLink, "sdk/bin/compiler/ld.lld", "rocm/amdgcn/bitcode/opencl.bc",
		"sdk/bin/compiler/amdgcn-amd-amdhsa-ld.lld", resources+"/lib/amdgcn-amd-amdhsa/libclang_rt.builtins.a")...)
}

func TestEachWayToFindAnSDK(t *testing.T) {
	const libdevice, ocml = "/nvvm/libdevice/libdevice.10.bc", "/amdgcn/bitcode/ocml.bc"
	p := newProject(t, "m.cpp", emptyProgram, "sdks.cfg", withSDKs)
	p.linkSDKs()
	p.shell(`cp --remove-destination "$(readlink cuda/bin/ptxas)" cuda/bin
		mkdir -p early root/usr/local root/opt; cp -a cuda root/usr/local/cuda-11.4; cp -a rocm root/opt/rocm-6.0`)
	for _, tc := range []struct {
		line, variable string
		inputs         []string
	}{
		{forNVIDIA, "PATH=" + p.path("early") + ":" + p.path("cuda/bin") + ":/usr/bin", []string{
			"early/ptxas", "cuda/include/cuda.h", "cuda" + libdevice,
		}},
		{forNVIDIA + "--sysroot=root", "CUDA_PATH=cuda", []string{
			"root/usr/local/cuda-11.4/include/cuda.h", "root/usr/local/cuda" + libdevice,
			"root/usr/lib/cuda" + libdevice, "cuda/include/cuda.h",
		}},
		{forNVIDIA + "-Xsycl-target-backend --cuda-path=cuda --sysroot=root", "", []string{"cuda/include/cuda.h"}},
		{forGPUs + "--config=./sdks.cfg", "", []string{"cuda/include/cuda.h", "rocm/bin/.hipVersion"}},
		{forAMD + "--sysroot=root", "HIP_PATH=hip", []string{
			"root/opt/rocm" + ocml, "root/opt/rocm-6.1" + ocml, "root/usr/local" + ocml, "hip/bin/.hipVersion",
		}},
		{forAMD, "ROCM_PATH=rocm", []string{"rocm/amdgcn/bitcode/ocml.amdgcn.bc"}},
		{forAMD, "HIP_DEVICE_LIB_PATH=rocm/amdgcn/bitcode", []string{"rocm/amdgcn/bitcode/ocml.amdgcn.bc"}},
		{forAMD + "--rocm-device-lib-path=rocm/amdgcn/bitcode", "", []string{"rocm/amdgcn/bitcode/ocml.amdgcn.bc"}},
	} {
		p.env = strings.Fields(tc.variable)
		p.expect("miss", tc.line+" -c m.cpp")
		p.expectInputs(tc.line+" -c m.cpp", tc.inputs...)
	}
}

// PATH and LD_LIBRARY_PATH are not in the key, so only what is found there can tell two installations apart.
func TestSearchPathsChooseTheCUDATools(t *testing.T) {
	const line = forNVIDIA + "m.cpp -o x"
	p := newProject(t, "m.cpp", emptyProgram)
	p.linkSDKs()
	p.shell(`cp --remove-destination "$(readlink cuda/bin/ptxas)" cuda/bin; cp -a cuda other; mkdir libs empty`)
	onPath := func(dirs string) string { return "PATH=" + dirs + ":/usr/bin" }
	libraries := "LD_LIBRARY_PATH=" + p.path("libs")
	p.env = []string{onPath(p.path("cuda/bin")), libraries}
	p.expect("miss", line)
	p.expectInputs(line, "libs/libpthread.so.0", "cuda/lib/libpthread.so.0")
	for dirs, want := range map[string]bool{
		p.path("empty") + ":" + p.path("cuda/bin"):     true,
		p.path("other/bin") + ":" + p.path("cuda/bin"): false,
		p.path("empty"): false,
	} {
		p.env = []string{onPath(dirs), libraries}
		if p.isHit(line) != want {
			t.Errorf("with %s on PATH, want a hit: %t", dirs, want)
		}
	}
}

func TestVariablesOfGPUToolsAreInputs(t *testing.T) {
	const line = forAMD + "--rocm-path=rocm m.cpp -o x"
	p := newProject(t, "m.cpp", emptyProgram)
	p.linkSDKs()
	p.expectMissThenHit(line)
	for name := range strings.FieldsSeq(`CUDA_PATH ROCM_PATH HIP_PATH HIP_DEVICE_LIB_PATH LLD_VERSION
		COMPRESSED_BUNDLE_FORMAT_VERSION OFFLOAD_BUNDLER_COMPRESS OFFLOAD_BUNDLER_COMPRESSION_LEVEL
		OFFLOAD_BUNDLER_IGNORE_ENV_VAR OFFLOAD_BUNDLER_VERBOSE LLVM_OVERRIDE_PRODUCER DUMP_KNOBS_TO_FILE`) {
		p.env = []string{name + "=1"}
		if p.isHit(line) {
			t.Errorf("still a hit with %s", name)
		}
	}
}

// The toolchain has no libspirv for native_cpu, so an empty one stands in for it.
func TestNativeCPU(t *testing.T) {
	const library = "sdk/lib/clc/" + libspirv + "native_cpu.bc"
	const line = "-fsycl -fsycl-targets=native_cpu m.cpp -o x"
	p := newProject(t, "m.cpp", emptyProgram, "empty.ll", `target triple = "native_cpu"`)
	p.useOwnToolchain()
	p.ownLibspirv()
	p.shell(`"$T"/bin/compiler/llvm-link empty.ll -o ` + library)
	p.expect("miss", line)
	p.expectInputs(line, library, "sdk/bin/share/clc/"+libspirv+"native_cpu.bc",
		"sdk/lib/libsycl-nativecpu_utils.bc", "sdk/bin/compiler/sycl-post-link")
	p.expectExit(0)
}

func TestGPUBuildsThatRunUncached(t *testing.T) {
	p := newProject(t, "m.cpp", emptyProgram, "temps.cfg", "-Xsycl-target-backend -fstack-usage")
	p.linkSDKs()
	p.expect("not cached: the effects of -fstack-usage are not known", forGPUs+withSDKs+"-c m.cpp "+
		"-Xsycl-target-backend=nvptx64-nvidia-cuda -fstack-usage")
	p.expect("not cached: the effects of -fstack-usage are not known", forAMD+withSDKs+"--config=./temps.cfg -c m.cpp")
	p.write("script/ptxas", "#!/bin/sh\nexec "+testenv.GPUSDKs(t)+"/bin/ptxas \"$@\"\n")
	p.shell("chmod +x script/ptxas; mv script/ptxas cuda/bin")
	p.expect("not cached: a helper of the compiler is a script", forNVIDIA+withSDKs+"m.cpp")
}

const callsDeviceLibraries = `extern "C" __attribute__((sycl_device)) int from_library();
__attribute__((sycl_device)) int f() { return from_library(); }
`

// Installations come and go, and their libraries change. Those are tiny, and each defines one function.
func TestRandomEditsOfSDKsGiveTheSameResults(t *testing.T) {
	const line = "-w " + forGPUs + "-fno-sycl-libspirv --sysroot=root -c m.cpp -o m.o"
	p := newProject(t, "m.cpp", callsDeviceLibraries, "library.c", "int from_library(void) { return V; }")
	p.linkSDKs()
	p.shell(`mkdir -p root/usr/local root/usr/lib root/opt; rm -r cuda/include; mkdir cuda/include
		for v in 0 1; do for arch in nvptx64-nvidia-cuda amdgcn-amd-amdhsa; do
			"$T"/bin/compiler/clang --target=$arch -nogpulib -O1 -DV=$v -emit-llvm -c library.c -o ${arch%%-*}.$v.bc
		done; done`)
	install := func(root string, version int) {
		script := `cp -a rocm $root; ln -sf "$PWD"/amdgcn.$v.bc $root/amdgcn/bitcode/ocml.bc`
		if strings.Contains(root, "cuda") {
			script = `cp -a cuda $root; ln -sf "$PWD"/nvptx64.$v.bc $root/nvvm/libdevice/libdevice.10.bc
				echo "#define CUDA_VERSION 120${v}0" > $root/include/cuda.h`
		}
		p.shell(fmt.Sprintf("root=root/%s v=%d; rm -rf $root; %s", root, version, script))
	}
	install("usr/lib/cuda", 0)
	install("opt/rocm-5.7", 0)
	roots := []string{"usr/local/cuda", "usr/local/cuda-11.4", "opt/rocm", "opt/rocm-6.0"}
	random := rand.New(rand.NewPCG(14, 1))
	objects := map[string]bool{}
	c := p.open()
	for step := range 24 {
		root := roots[random.IntN(len(roots))]
		if random.IntN(3) == 0 {
			install(root, 1)
		} else {
			p.must(os.RemoveAll(p.path("root/" + root)))
		}
		p.expectSameAsUncached(c, line, step)
		objects[p.read("m.o")] = true
	}
	if counts := c.Counts(); counts.Hits < 6 || counts.Misses < 6 || len(objects) < 4 {
		t.Errorf("too few of a kind to prove anything: %d objects, %+v", len(objects), counts)
	}
}
