package cache

import (
	"slices"
	"strings"
)

// These configure the SYCL runtime or come from a scheduler or a login, and change from run to run.
var (
	runtimePrefixes  = []string{"UR_", "ZE_"}
	runtimeVariables = []string{
		"SYCL_UR_TRACE", "ONEAPI_DEVICE_SELECTOR", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
		"HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "SSH_AUTH_SOCK",
	}
)

func isRuntimeVariable(variable string) bool {
	return slices.Contains(runtimeVariables, variableName(variable)) ||
		slices.ContainsFunc(runtimePrefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// compilerEnv is the environment of a cached command. The compiler must not see variables that the key omits.
func (r *request) compilerEnv() []string {
	return slices.DeleteFunc(slices.Clone(r.cmd.Env), isRuntimeVariable)
}
