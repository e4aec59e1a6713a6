package cmdline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"

	"pgregory.net/rapid"
)

func TestOutputs(t *testing.T) {
	for line, want := range map[string]string{
		"m.cpp":                     "a.out",
		"-c d/m.cpp f.c":            "m.o f.o",
		"-S m.cpp":                  "m.s",
		"-E m.cpp":                  "",
		"-S m.cpp -o -":             "",
		"-fsyntax-only m.cpp -o x":  "",
		"m.cpp -o a -od/b":          "d/b",
		"-x c++ m.test -c -o m.out": "m.out",
	} {
		if got, err := Parse("", Split(line)); err != nil || !slices.Equal(got.Outputs, strings.Fields(want)) {
			t.Errorf("%s: %v, %v; want %q", line, got.Outputs, err, want)
		}
	}
}

func TestAcceptedOptions(t *testing.T) {
	for _, line := range []string{
		"-Werror -fsycl -fsycl-targets=spir64 m.cpp -fsycl-device-code-split=per_kernel -o x",
		"m.cpp -fno-sycl-early-optimizations -o x",
		"m.cpp -mllvm -inline-threshold=2000 -ffp-model=precise -Xclang -freg-struct-return -o x",
		"m.cpp -Xspirv-translator=spir64 --spirv-ext=+SPV_KHR_bfloat16 -Xarch_device -fsanitize=address -o x",
		"m.cpp -Xsycl-target-backend=spir64 '-o y' -Xs -MD -Xsycl-target-frontend '-O1 -DA' -o x",
		"m.o -isystem i -Ll -lsycl -Wl,-rpath,l,--as-needed -Wl,-z,now -Xlinker -soname=s -shared -o x",
		"-fsycl -fsycl-targets=spir64_gen -c m.cpp -o x",
		"-fsycl-targets=spir64,nvidia_gpu_sm_80,amd_gpu_gfx90a,native_cpu m.cpp -march=native -o x",
		"-fsycl-targets=amdgcn-amd-amdhsa -Xsycl-target-backend --offload-arch=gfx90a:xnack+ -nogpulib m.cpp -o x",
		"-fsycl-targets=spir64,nvptx64 -Xsycl-target-backend=spir64 -any -Xsycl-target-linker=spir64 -any m.cpp -o x",
		"-fsycl-targets=nvptx64 -Xsycl-target-backend '-Xcuda-ptxas -v -O1' -Xarch_host -march=native m.cpp -o x",
		"-fsycl-targets=native_cpu -Xsycl-target-backend -march=native m.cpp -o x",
		"--offload-arch=sm_80,gfx90a,pvc -c m.cpp -o x",
	} {
		if got, err := Parse("", Split(line)); err != nil || !slices.Equal(got.Outputs, []string{"x"}) {
			t.Errorf("%s: %v, %v", line, got.Outputs, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"-MD":                        "-MD",
		"-Wp,-MD,f":                  "-Wp,-MD,f",
		"-Wa,-a":                     "-Wa,-a",
		"-save-temps=obj":            "-save-temps are",
		"--coverage":                 "--coverage",
		"-ftime-trace":               "-ftime-trace",
		"-flto":                      "-flto",
		"-fplugin=p.so":              "-fplugin",
		"-fmodules":                  "-fmodules",
		"-fprofile-use=p":            "-fprofile-use",
		"-Bdir":                      "-Bdir",
		"-fuse-ld=/my/ld":            "-fuse-ld",
		"-fsycl-host-compiler=g++":   "-fsycl-host-compiler",
		"-fsycl-link=image":          "-fsycl-link",
		"-Wl,-Map=f":                 "-Wl,-Map",
		"-Xlinker -o -Xlinker f":     "-Wl,-o",
		"-Wl,--build-id=uuid":        "--build-id",
		"-Wl,@f":                     "-Wl,@f",
		"-Xclang -load":              "-Xclang -load",
		"-mllvm -info-output-file=f": "-info-output-file",
		"-Xarch_host -MD":            "-MD",
		"-Xsycl-target-frontend '-O1 -include f'": "-include",
		"-Xspirv-translator -spirv-text":          "-spirv-text",
		"-x hip":                                  "-x hip",
		"-I=/usr":                                 "-I",
		"k.spv":                                   "type .spv",
		"-o":                                      "lacks its value",
		"-o /dev/stdout":                          "not a plain file",
		"@missing":                                "response file",
		"-fsycl-device-only":                      "no name",
		"--config=name":                           "--config",
		"-fsycl-targets=spir64_fpga":              "target spir64_fpga",
		"-fsycl-link -fsycl-targets=spir64_gen -o x": "ahead of time",
	} {
		if _, err := Parse(t.TempDir(), Split("m.cpp "+args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", args, err, want)
		}
	}
}

func TestRefusalsForGPUs(t *testing.T) {
	for args, want := range map[string]string{
		"--offload-arch=native": "which GPUs",
		"-mcpu=native":          "which GPUs",
		"-Xsycl-target-backend --cuda-gpu-arch=native": "which GPUs",
		"-Xsycl-target-frontend=amdgcn -mcpu=native":   "which GPUs",
		"-Xarch_device -march=native":                  "which GPUs",
		"--offload-arch=sm_80,pvc":                     "ahead of time",
		"-Xsycl-target-backend -save-temps":            "-save-temps",
		"-Xsycl-target-backend=nvptx64 '-include f'":   "-include",
		"-Xs -MD":                                   "-MD",
		"-Xsycl-target-linker=amdgcn -lf":           "-Xsycl-target-linker",
		"-Xcuda-ptxas --options-file=f":             "--options-file",
		"-Xcuda-ptxas v":                            "-Xcuda-ptxas v",
		"-Xsycl-target-backend '-Xcuda-ptxas -o=f'": "-Xcuda-ptxas -o",
		"--ptxas-path=/my/ptxas":                    "--ptxas-path",
		"--hip-device-lib=my.bc":                    "--hip-device-lib",
	} {
		_, err := Parse("", Split("-fsycl-targets=nvptx64,amdgcn m.cpp "+args))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", args, err, want)
		}
	}
}

func TestResponseFiles(t *testing.T) {
	dir := t.TempDir()
	self := filepath.ToSlash(filepath.Join(dir, "self"))
	for name, text := range map[string]string{"flags": "\uFEFF-c\r\n\"a b.cpp\"", "self": "'@" + self + "'"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Parse(dir, []string{"@flags"})
	if err != nil || !slices.Equal(got.Outputs, []string{"a b.o"}) || !slices.Equal(got.Files, []string{"flags"}) {
		t.Errorf("%+v, %v", got, err)
	}
	if _, err := Parse(dir, []string{"@self"}); err == nil {
		t.Error("a file that names itself was accepted")
	}
}

func TestConfig(t *testing.T) {
	got, err := ParseConfig("# -MD\n--sysroot=/s \\\n -march=native\n")
	if err != nil || !got.UsesHostCPU || !slices.Equal(got.Roots, []string{"/s"}) {
		t.Errorf("%+v, %v", got, err)
	}
	for _, text := range []string{"-c", "-o x", "@other.cfg", "--config=./other.cfg", "-MD"} {
		if _, err := ParseConfig(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestSplitUndoesQuoting(t *testing.T) {
	quoter := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`)
	testenv.Property(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringN(1, -1, -1)).Draw(t, "words")
		var text string
		for _, word := range words {
			text += ` "` + quoter.Replace(word) + `"`
		}
		if got := Split(text); !slices.Equal(got, words) {
			t.Fatalf("%s: %q", text, got)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("-c m.cpp -o m.o -Wl,-rpath,x -Xarch_device '-mllvm -debug'")
	f.Fuzz(func(t *testing.T, text string) {
		args := Split(strings.ReplaceAll(text, "@", ""))
		line, err := Parse("", args)
		if err == nil && (len(line.Sources)+len(line.Objects) == 0 || !slices.Equal(line.Args, args)) {
			t.Errorf("%q: %+v", args, line)
		}
	})
}
