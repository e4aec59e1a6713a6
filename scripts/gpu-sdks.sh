#!/bin/sh
# Prints the folder that holds what a build for NVIDIA and AMD GPUs needs, installing it first if needed.
# That one folder serves as --cuda-path and as --rocm-path. Building needs no GPU and no driver.
set -eu

root=${XDG_CACHE_HOME:-$HOME/.cache}/e2elit/gpu-sdks
packages='cuda-nvcc-tools=12.4 cuda-nvvm-tools=12.4 cuda-nvvm-impl=12.4 cuda-cudart-dev_linux-64=12.4 rocm-device-libs'
title='the CUDA and ROCm build tools'
size='160 MB'
alternative='leave out the tests that need them'

is_complete() {
	[ -x "$root/bin/ptxas" ] && [ -x "$root/bin/fatbinary" ] && [ -f "$root/include/cuda.h" ] &&
		[ -f "$root/nvvm/libdevice/libdevice.10.bc" ] && [ -f "$root/amdgcn/bitcode/ocml.bc" ]
}

# Clang knows the vendors' layouts, and not conda's.
after_install() {
	ln -s targets/x86_64-linux/include lib/amdgcn "$root"
	ln -s targets/x86_64-linux/lib "$root/lib64"
}

# shellcheck source=scripts/conda-environment.sh
. "$(dirname "$0")/conda-environment.sh"
print_root --no-deps
