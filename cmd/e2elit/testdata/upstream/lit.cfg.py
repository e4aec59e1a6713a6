# A configuration in the shape of intel/llvm's: it uses lit.llvm, asks the compiler and sycl-ls one call after
# another, and fills the same attributes. The names with "novel" are unknown to e2elit.

import contextlib
import os
import subprocess
from typing import Iterator

from E2EExpr import E2EExpr
from lit.llvm import llvm_config
from lit.llvm.subst import FindTool, ToolSubst

features = config.available_features
compiler = config.dpcpp_compiler
mode = config.test_mode = lit_config.params.get("test-mode", "full")

config.name = "SYCL"
config.suffixes = [".cpp"]
config.excludes = ["Inputs", "Novel"]
config.test_exec_root = config.sycl_obj_root
config.recursiveExpansionLimit = 10
config.required_features = []
config.unsupported_features = []
config.backend_to_target = {
    "opencl": "target-spir",
    "level_zero": "target-spir",
    "cuda": "target-nvidia",
    "hip": "target-amd",
    "native_cpu": "target-native_cpu",
}
config.target_to_triple = {
    "target-spir": "spir64",
    "target-nvidia": "nvptx64-nvidia-cuda",
    "target-amd": "amdgcn-amd-amdhsa",
}

llvm_config.with_system_environment(["PATH", "OCL_ICD_FILENAMES", "OCL_ICD_VENDORS"])
llvm_config.with_environment("PATH", [config.sycl_tools_dir, config.lit_tools_dir], append_path=True)
llvm_config.with_environment("LD_LIBRARY_PATH", config.sycl_libs_dir, append_path=True)
llvm_config.with_environment("NOVEL_VARIABLE", "from the file")


@contextlib.contextmanager
def as_a_test() -> Iterator[None]:
    environment, folder = dict(os.environ), os.getcwd()
    os.environ.clear()
    os.environ.update(config.environment)
    os.chdir(config.sycl_obj_root)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)


def links(name: str, source: str, options: str) -> bool:
    with as_a_test():
        with open(name, "w") as file:
            file.write(source)
        return subprocess.getstatusoutput(f"{compiler} -fsycl {name} {options}")[0] == 0


def accepts(source: bytes, *options: str) -> bool:
    process = subprocess.Popen(
        [compiler, *options, "-", "-o", os.devnull], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    )
    process.communicate(source)
    return process.wait() == 0


features.add("linux")
if mode != "run-only":
    features.add("build-mode")
if mode != "build-only":
    features.add("run-mode")
if lit_config.params.get("spirv-backend"):
    features.add("spirv-backend")
if lit_config.params.get("gpu-intel-dg2"):
    features.add("gpu-intel-dg2")
if subprocess.getstatusoutput(compiler + " /help")[0] == 0:
    features.add("cl_options")
if accepts(b"int main(void) { return 0; }", "-mllvm", "-debug", "-S", "-x", "c"):
    features.add("has_ndebug")
if accepts(b"", "-fsycl", "--offload-compress", "-shared", "-fPIC", "-x", "c++"):
    features.add("zstd")
if links("level_zero.cpp", "#include <level_zero/ze_api.h>\nint main() { return zeInit(0); }\n", "-lze_loader"):
    features.add("level_zero_dev_kit")
if links("novel.cpp", "#include <novel_kit.h>\nint main() {}\n", "-DNOVEL_KIT -I" + config.extra_include):
    features.add("novel_kit")
if links("preview.cpp", "#include <sycl/sycl.hpp>\nint main() {}\n", "-fpreview-breaking-changes"):
    features.add("preview-breaking-changes-supported")

tool_dirs = [config.dpcpp_bin_dir, config.llvm_tools_dir, os.environ["PATH"]]
sycl_ls = FindTool("sycl-ls").resolve(llvm_config, os.pathsep.join(tool_dirs))
tools = [ToolSubst("sycl-ls", command=sycl_ls), ToolSubst("FileCheck", unresolved="ignore")]
llvm_config.add_tool_substitutions([*tools, ToolSubst("novel-tool", unresolved="fatal")], tool_dirs)

with as_a_test():
    summary = subprocess.check_output(f"{config.run_launcher} {sycl_ls}", shell=True, text=True)
if "[opencl:cpu]" in summary:
    features.add("opencl-cpu-rt")
if mode != "build-only" and summary.count(":gpu]") > 1:
    features.add("two-or-more-gpu-devices")

if mode == "build-only":
    config.sycl_devices = []
    config.amd_arch = config.amd_arch or "gfx942"
else:
    config.sycl_build_targets = {
        config.backend_to_target[name.split(":")[0].split("_v")[0]] for name in config.sycl_devices
    }
for target in config.sycl_build_targets:
    features.add("any-target-is-" + target[len("target-") :])

FAMILIES = {"intel_gpu_acm_g10": "gpu-intel-dg2", "intel_gpu_bmg_g21": "gpu-intel-novel"}
config.sycl_dev_features = {}
for name in config.sycl_devices:
    backend, kind = name.replace("_v1", "").replace("_v2", "").split(":")
    if kind not in ("cpu", "gpu"):
        lit_config.error(f"{name} is no device")
    environment = dict(config.environment, ONEAPI_DEVICE_SELECTOR=f"{backend}:{kind}")
    command = f"{config.run_launcher} {sycl_ls} --verbose"
    listing = subprocess.run(command, shell=True, env=environment, text=True, capture_output=True, check=True).stdout
    fields = [[part.strip() for part in line.split(":", 1)] for line in listing.splitlines() if ":" in line]
    own = {backend, kind, config.backend_to_target[backend]}
    own |= {"aspect-" + aspect for aspect in set.intersection(*(set(v.split()) for k, v in fields if k == "Aspects"))}
    own.discard("aspect-fp16")
    for key, value in fields:
        if key == "Architecture":
            own |= {"arch-" + value, FAMILIES.get(value, "gpu-other")}
        if key == "DeviceID":
            own.add("novel-id-" + value)
            if value == "3034":
                features.add("gpu-intel-pvc-1T")
    config.sycl_dev_features[name] = own | features

if lit_config.params.get("test-preview-mode") == "True":
    features.add("preview-mode")
    config.cxx_flags += " -fpreview-breaking-changes"
if lit_config.params.get("enable_new_offload_model", "False") != "False":
    config.cxx_flags += " --offload-new-driver"

config.substitutions += [
    ("%{run-aux}", ""),
    ("%{novel}", "-DNOVEL -I" + config.sycl_include),
    ("%gpu_aot_target_opts", config.gpu_aot_target_opts or '"-device *"'),
    ("%clangxx", f" {compiler} -Werror -DFROM_FILE {config.cxx_flags}"),
]

if mode == "build-only":
    E2EExpr.check_build_features(features)
config.maxIndividualTestTime = 450
