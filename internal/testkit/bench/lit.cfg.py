# Has the real lit run the commands that e2elit runs for test-e2e/ on the OpenCL CPU device, with no probes.
# With the parameter build_three_targets, they are the commands of a build-only run for spir, nvidia and amd;
# with build_only, for spir.
import os

import lit.formats

root = lit_config.params["toolchain"]
config.name = "SYCL"
config.suffixes = [".cpp"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.recursiveExpansionLimit = 10
config.required_features, config.unsupported_features = [], []
config.available_features.update(lit_config.params.get("features", "").split())
config.gpu_aot_target = "intel_gpu_acm_g10,intel_gpu_acm_g11,intel_gpu_acm_g12"
config.gpu_aot_target_opts = "-options -cl-mad-enable"

config.environment["LD_LIBRARY_PATH"] = f"{root}/lib"
config.environment["PATH"] = os.pathsep.join([f"{root}/bin", f"{root}/libexec/llvm", config.environment["PATH"]])
backend_options = "".join(
    f' -Xsycl-target-backend={target} "{config.gpu_aot_target_opts}"' for target in config.gpu_aot_target.split(",")
)
target_options = "-fsycl-targets=spir64"
run = "env ONEAPI_DEVICE_SELECTOR=opencl:cpu"
if "build_three_targets" in lit_config.params:
    target_options += ",nvptx64-nvidia-cuda,amdgcn-amd-amdhsa"
    target_options += " -Xsycl-target-backend=amdgcn-amd-amdhsa --offload-arch=gfx1030"
if "build_three_targets" in lit_config.params or "build_only" in lit_config.params:
    run = ":"
compiler = lit_config.params.get("compiler", f"{root}/bin/icpx")
cxx_flags = lit_config.params.get("cxx_flags", "")
config.substitutions += [
    ("%{build}", "%clangxx -fsycl %{sycl_target_opts} %s"),
    ("%clangxx", f"{compiler} -Werror {cxx_flags}"),
    ("%{sycl_target_opts}", target_options),
    ("%{run}", run),
    ("%{run-aux}", ""),
    ("%{run-unfiltered-devices}", ""),
    ("%aot_options", "-fsycl-targets=%{gpu_aot_target}" + backend_options),
    ("%{gpu_aot_target}", config.gpu_aot_target),
    ("%shared_lib", "-shared"),
    ("%fPIC", "-fPIC"),
    ("%O0", "-O0"),
    ("%debug_option", "-g"),
    ("%obj_ext", ".o"),
]
