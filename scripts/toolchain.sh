#!/bin/sh
# Prints the root of the conda-forge SYCL toolchain, installing it first if needed.
# Everything else that it has to say goes to standard error.
set -eu

root=${XDG_CACHE_HOME:-$HOME/.cache}/e2elit/toolchain
packages='dpcpp_linux-64=2025.3.2 intel-sycl-rt=2025.3.2 intel-opencl-rt=2025.3.2 llvmdev=22 lit=22 psutil'
title='the SYCL toolchain'
size='4.3 GB'
alternative='put a SYCL compiler (icpx or dpclang++) on PATH'

is_complete() {
	[ -x "$root/bin/icpx" ] && [ -x "$root/bin/sycl-ls" ] && [ -x "$root/libexec/llvm/FileCheck" ]
}

after_install() { :; }

# shellcheck source=scripts/conda-environment.sh
. "$(dirname "$0")/conda-environment.sh"
print_root
