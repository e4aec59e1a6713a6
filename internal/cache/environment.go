package cache

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/facts"
)

// withheld names the variables that a cached command does not get, so that they cannot change its result.
// No tool that the cache follows reads them. A name that ends with a star is a prefix.
// Where a family of names is shared with the compiler, as SYCL_, CUDA_ and HIP_ are, only the runtime's are here.
var withheld = strings.Fields(`
	SYCL_CACHE_* SYCL_IN_MEM_CACHE_* SYCL_UR_* SYCL_PI_* SYCL_JIT_* SYCL_PARALLEL_FOR_* SYCL_DUMP_IMAGES*
	SYCL_CONFIG_FILE_NAME SYCL_DEVICE_ALLOWLIST SYCL_DEVICE_FILTER SYCL_DEVICE_TYPE SYCL_BE SYCL_EAGER_INIT
	SYCL_DEVICELIB_INHIBIT_NATIVE SYCL_DEVICELIB_NO_FALLBACK SYCL_DISABLE_EXECUTION_GRAPH_CLEANUP
	SYCL_DISABLE_PARALLEL_FOR_RANGE_ROUNDING SYCL_DISABLE_POST_ENQUEUE_CLEANUP SYCL_ENABLE_DEFAULT_CONTEXTS
	SYCL_ENABLE_FUSION_CACHING SYCL_ENABLE_PCI SYCL_HOST_UNIFIED_MEMORY SYCL_PRINT_EXECUTION_GRAPH
	SYCL_QUEUE_THREAD_POOL_SIZE SYCL_REDUCTION_PREFERRED_WORKGROUP_SIZE SYCL_RT_WARNING_LEVEL SYCL_USE_KERNEL_SPV
	SYCL_USM_HOSTPTR_IMPORT SYCL_NATIVE_CPU_HOST_THREADS INTEL_ENABLE_OFFLOAD_ANNOTATIONS
	ONEAPI_DEVICE_SELECTOR UR_* UMF_* XPTI_*

	ZE_* ZES_* ZET_* ZEL_* ZEX_* NEO_* NEOReadDebugKeys IGC_* OCL_* CL_CONFIG_* VK_*
	OverrideDefaultFP64Settings EnableImplicitScaling
	CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_CACHE_* CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING NVIDIA_VISIBLE_DEVICES
	HIP_VISIBLE_DEVICES HIP_LAUNCH_BLOCKING ROCR_* HSA_* AMD_LOG_LEVEL GPU_DEVICE_ORDINAL

	FILECHECK_* LIT_* GTEST_* LLDB ADB ADB_SERVER_SOCKET ANDROID_SERIAL AVRLIT_*

	TERM COLORTERM COLUMNS LINES NO_COLOR
	USER LOGNAME HOSTNAME SHLVL OLDPWD DISPLAY WAYLAND_DISPLAY SSH_* XDG_CACHE_HOME XDG_RUNTIME_DIR XDG_SESSION_*
	CI CI_* GITHUB_* RUNNER_* ACTIONS_* BUILDKITE* JENKINS_* BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL JOB_NAME
	SLURM_* SLURMD_* PBS_* LSB_*`)

// readAfterACrash names the variables that shape only the report of a crash, which is never stored.
var readAfterACrash = []string{
	"LLVM_SYMBOLIZER_PATH", "LLVM_DISABLE_SYMBOLIZATION", "LLVM_DISABLE_CRASH_REPORT", "CLANG_CRASH_DIAGNOSTICS_DIR",
}

func isWithheld(variable string) bool {
	name := variableName(variable)
	return slices.ContainsFunc(withheld, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return name == pattern || isPrefix && strings.HasPrefix(name, prefix)
	})
}

func variableName(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

// compilerEnv is the environment of a cached command.
func (r *request) compilerEnv() []string {
	return slices.DeleteFunc(slices.Clone(r.cmd.Env), isWithheld)
}

// keyedEnv returns the part of compilerEnv that goes into the key. The rest is among an entry's facts if it matters.
func (r *request) keyedEnv() map[string][]string {
	values := map[string][]string{} // a repeated name has several, and their order decides
	for _, variable := range r.compilerEnv() {
		name, value, _ := strings.Cut(variable, "=")
		if r.isTemporary(value) {
			value = tempDirPlaceholder
		}
		values[name] = append(values[name], value)
	}
	for name, list := range values {
		switch {
		case len(list) > 1: // programs disagree on which one counts
		case name == facts.ProgramPath && list[0] != "":
			values[name] = nil // its presence counts, because without PATH some programs search default folders
		case name == facts.LibraryPath && !strings.ContainsAny(list[0], "$;"), // the loader gives these a meaning
			name == "HOME",
			slices.Contains(facts.InstrumentationVariables, name),
			slices.Contains(readAfterACrash, name):
			delete(values, name)
		}
	}
	return values
}
