package cmdline

import "strings"

// The tables list options that read no file which the cache does not follow, and write only the output.

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// plainOptions stand alone.
var plainOptions = set(`
	-O -O0 -O1 -O2 -O3 -Os -Oz -Og -Ofast -w -pedantic -pedantic-errors -ansi -pipe -P -C -dM -dD -undef
	-g -g0 -g1 -g2 -g3 -ggdb -gline-tables-only -gmlt -gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5
	-gcolumn-info -gno-column-info -grecord-command-line -gno-record-command-line -gno-record-gcc-switches
	-shared -static -static-libgcc -static-libstdc++ -static-intel -shared-intel -shared-libgcc -shared-libsan
	-pie -no-pie -rdynamic -s -pthread -nostdlib -nostdlib++ -nodefaultlibs -nostartfiles -nolibsycl
	-nostdinc -nostdinc++ -nobuiltininc -no-intel-lib -stdlib=libstdc++ -emit-llvm -Qunused-arguments
	--offload-compress --no-offload-compress --offload-new-driver --no-offload-new-driver --no-default-config
	-m64 -m32 -mfma -mf16c -maes -mpclmul -mpopcnt -mbmi -mbmi2 -mlzcnt -mcx16 -mlong-double-64 -no-fma -fma
	-fuse-ld=bfd -fuse-ld=lld -fuse-ld=gold -xHost -xhost
	-nogpulib -nocudalib --no-offloadlib -nogpuinc -nocudainc --no-offload-inc --cuda-path-ignore-env
	--no-cuda-version-check --cuda-noopt-device-debug --no-cuda-noopt-device-debug
	-munsafe-fp-atomics -mno-unsafe-fp-atomics -mwavefrontsize64 -mno-wavefrontsize64 -mcumode -mno-cumode`)

// plainPrefixes are followed by a value that is not a file.
var plainPrefixes = strings.Fields(`
	-W -R -std= --std= -sycl-std= -march= -mtune= -mcpu= -mcmodel= -mprefer-vector-width= -mavx -mno-avx
	-msse -mno-sse -mssse -mamx --offload-compression-level= --target= -no-intel-lib=
	-mcode-object-version= --cuda-feature= --cuda-include-ptx= --no-cuda-include-ptx=`)

// features are the -f options, without "-f", "no-" and "=value".
var features = set(`
	sycl sycl-allow-device-image-dependencies sycl-allow-device-dependencies sycl-allow-func-ptr
	sycl-allow-virtual-functions sycl-allow-all-features-in-constexpr sycl-dead-args-optimization
	sycl-decompose-functor sycl-default-sub-group-size sycl-device-code-split sycl-device-code-split-esimd
	sycl-device-lib sycl-device-lib-jit-link sycl-device-obj sycl-early-optimizations sycl-embed-ir
	sycl-enable-function-pointers sycl-esimd-force-stateless-mem sycl-esimd-build-host-code sycl-explicit-simd
	sycl-force-inline-kernel-lambda sycl-force-target sycl-fp32-prec-sqrt sycl-fp64-conv-emu sycl-id-queries-fit-in-int
	sycl-id-queries-range sycl-instrument-device-code sycl-libspirv sycl-link-huge-device-code link-huge-device-code
	sycl-max-parallel-link-jobs sycl-optimize-non-user-code sycl-range-rounding sycl-exp-range-rounding
	sycl-disable-range-rounding sycl-rdc sycl-remove-unused-external-funcs sycl-unnamed-lambda sycl-use-bitcode
	sycl-use-footer sycl-use-integration-headers sycl-use-main-file-name sycl-use-spirv-backend-for-spirv-gen
	sycl-cuda-compatibility preview-breaking-changes offload-fp32-prec-div offload-fp32-prec-sqrt
	target-compile-fast target-export-symbols target-register-alloc-mode gpu-rdc gpu-inline-threshold
	cuda-short-ptr cuda-prec-sqrt cuda-flush-denormals-to-zero gpu-flush-denormals-to-zero
	cuda-approx-transcendentals gpu-approx-transcendentals
	PIC pic PIE pie plt common semantic-interposition visibility visibility-inlines-hidden tls-model
	function-sections data-sections exceptions cxx-exceptions rtti threadsafe-statics elide-constructors
	fast-math finite-math-only unsafe-math-optimizations math-errno associative-math reciprocal-math approx-func
	signed-zeros trapping-math rounding-math honor-nans honor-infinities denormal-fp-math denormal-fp-math-f32
	fp-model fp-contract fp-accuracy fp-exception-behavior fp-eval-method p-model p-speculation
	complex-arithmetic cx-limited-range excess-precision protect-parens imf-precision
	inline inline-functions unroll-loops vectorize slp-vectorize optimize-sibling-calls omit-frame-pointer
	strict-aliasing strict-overflow strict-enums wrapv trapv delete-null-pointer-checks jump-tables
	builtin freestanding signed-char unsigned-char short-enums short-wchar char8_t permissive access-control
	sized-deallocation aligned-allocation aligned-new coroutines declspec reg-struct-return pcc-struct-return
	constexpr-steps constexpr-depth constexpr-backtrace-limit template-depth template-backtrace-limit bracket-depth
	stack-protector stack-protector-all stack-protector-strong stack-clash-protection cf-protection
	unwind-tables asynchronous-unwind-tables standalone-debug limit-debug-info system-debug discard-value-names
	debug-prefix-map file-prefix-map macro-prefix-map ident legacy-pass-manager clang-abi-compat
	sanitize sanitize-recover sanitize-trap sanitize-address-use-after-scope sanitize-address-use-after-return
	sanitize-memory-track-origins profile-instr-generate coverage-mapping openmp-simd
	color-diagnostics diagnostics-color diagnostics-show-option caret-diagnostics show-column message-length
	error-limit macro-backtrace-limit spell-checking`)

// frontendOptions may follow -Xclang, as may the features.
var frontendOptions = set(`
	-verify -verify-ignore-unexpected -disable-llvm-passes -disable-llvm-optzns -disable-O0-optnone
	-opaque-pointers -no-opaque-pointers -no-enable-noundef-analysis -fnative-half-type -fenable-sycl-dae`)

// backendPrefixes may follow -mllvm, without the leading dashes.
var backendPrefixes = strings.Fields(`
	debug inline-threshold inlinehint-threshold unroll- pragma-unroll-threshold sycl-opt sycl-native-cpu-
	enable-global-offset enable-constant-pointer-arg vectorize- asan-spir- asan-stack asan-globals
	asan-instrumentation-with-call-threshold msan-spir- msan-eager-checks msan-poison-stack
	tsan-spir- tsan-instrument-
	nvptx-prec- nvptx-fma-level nvptx-short-ptr nvvm-reflect- amdgpu-oclc-reflect-enable amdgpu-early-inline-all
	amdgpu-function-calls`)

// ptxasOptions may follow -Xcuda-ptxas, without the leading dashes and "=value".
var ptxasOptions = set(`
	v verbose w disable-warnings Werror warning-as-error O0 O1 O2 O3 opt-level g device-debug lineinfo
	generate-line-info maxrregcount maxntid minnctapersm register-usage-level fmad allow-expensive-optimizations
	dlcm def-load-cache dscm def-store-cache disable-optimizer-constants suppress-stack-size-warning
	warn-spills warn-on-spills warn-lmem-usage warn-on-local-memory-usage warn-double-usage
	warn-on-double-precision-use`)

// linkerOptions maps what may follow -Wl, or -Xlinker to whether it takes a value. Leading dashes are left out.
var linkerOptions = map[string]bool{
	"rpath": true, "rpath-link": true, "soname": true, "h": true, "z": true, "u": true, "undefined": true,
	"wrap": true, "defsym": true, "exclude-libs": true, "hash-style": true, "unresolved-symbols": true,
	"version-script": true, "dynamic-list": true, "export-dynamic-symbol": true,
	"as-needed": false, "no-as-needed": false, "whole-archive": false, "no-whole-archive": false,
	"start-group": false, "end-group": false, "push-state": false, "pop-state": false,
	"Bstatic": false, "Bdynamic": false, "Bsymbolic": false, "Bsymbolic-functions": false,
	"export-dynamic": false, "E": false, "gc-sections": false, "no-gc-sections": false, "no-undefined": false,
	"allow-shlib-undefined": false, "no-allow-shlib-undefined": false, "allow-multiple-definition": false,
	"enable-new-dtags": false, "disable-new-dtags": false, "fatal-warnings": false, "no-relax": false,
	"build-id": false, "strip-all": false, "strip-debug": false, "s": false, "O1": false, "O2": false,
}

// stages maps the options that stop before the link to the suffix of their default output.
// "-" is standard output or none; "" means that only -o tells.
var stages = map[string]string{
	"-c": ".o", "-S": ".s", "-E": "-", "-fsyntax-only": "-",
	"-fsycl-device-only": "", "-fsycl-link": "",
}

// sourceSuffixes and sourceLanguages are the C and C++ inputs. The others are refused or go to the linker.
var (
	sourceSuffixes  = set(`.c .cc .cp .cpp .cxx .c++ .C .CC .CPP .CXX`)
	sourceLanguages = set(`c c++`)
	otherSuffixes   = set(`.s .S .sx .asm .i .ii .h .H .hh .hpp .hxx .ll .bc .spv .cu .cui .hip .cl .clcpp .hlsl
		.m .M .mm .cppm .ccm .cxxm .c++m .pcm .pch .gch .ast .f .F .f90 .F90 .f95 .F95 .for .FOR
		.fpp .aocx .aocr .aoco`)
)
